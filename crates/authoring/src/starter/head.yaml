# `bench task check THIS_FOLDER` proves that the task is sound. docs/tasks.md and docs/grading.md have every key.
