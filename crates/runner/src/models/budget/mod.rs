//! The run's money, and its emergency stop. Every paid call passes through here.

mod overhead;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use futures::future::BoxFuture;
use phasebench_model::{Bill, Budget};
use phasebench_trace::{RunFolder, Trace};
use tokio::sync::Notify;

use overhead::OverheadLog;

#[derive(Default)]
pub(crate) struct RunBudget {
    budget: Option<f64>,
    accounts: Mutex<Accounts>,
    settled: Notify,
    stop_reason: OnceLock<String>,
}

#[derive(Default)]
struct Accounts {
    spent: f64,
    /// The part of `spent` that no table shows.
    overhead: f64,
    overhead_log: OverheadLog,
    costliest_call: f64,
    /// A reply has been billed since this process began, so the estimates have been checked against one.
    has_billed: bool,
    has_run_out: bool,
    reserved: f64,
    /// Calls that cost money.
    in_flight: usize,
}

impl Accounts {
    fn pay(&mut self, cost: f64) {
        self.spent += cost;
        self.costliest_call = self.costliest_call.max(cost);
    }

    fn pay_overhead(&mut self, cost: f64) {
        self.spent += cost;
        self.overhead += cost;
    }
}

impl RunBudget {
    pub(crate) fn new(budget: Option<f64>) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Counts what an episode cost before a resume.
    pub(crate) fn count(&self, trace: &Trace) {
        for cost in trace.payments() {
            self.accounts().pay(cost);
        }
    }

    /// Counts what an episode cost before it started afresh.
    pub(crate) fn count_discarded(&self, folder: &RunFolder, episode: &str) -> Result<()> {
        for trace in folder.discarded_traces(episode)? {
            self.count(&trace);
        }
        Ok(())
    }

    /// Counts the judge of answers and the overhead from before a resume, and records all later overhead there.
    pub(crate) fn open(&self, folder: &RunFolder) -> Result<()> {
        folder.mend_overhead()?;
        let mut accounts = self.accounts();
        accounts.spent += folder.verdicts_usd()?;
        accounts.pay_overhead(folder.overhead_usd()?);
        accounts.overhead_log.open(folder.overhead_path())
    }

    /// None means to wait for the calls in flight. Few come near their most, so only a lone call gets less.
    fn try_reserve(&self, least: f64, most: f64) -> Result<Option<f64>, String> {
        if let Some(reason) = self.stop_reason() {
            return Err(reason.to_owned());
        }
        if most == 0.0 {
            return Ok(Some(0.0));
        }
        let mut accounts = self.accounts();
        let mut amount = most.max(accounts.costliest_call);
        if let Some(budget) = self.budget {
            let left = budget - accounts.spent - accounts.reserved;
            // Unchecked estimates are not trusted: the call goes alone, and may be as dear as any before a resume.
            let least = if accounts.has_billed { least } else { least.max(accounts.costliest_call) };
            if accounts.in_flight > 0 && (!accounts.has_billed || amount > left) {
                return Ok(None);
            }
            if least > left {
                drop(accounts);
                return Err(self.run_out());
            }
            amount = amount.min(left);
        }
        accounts.reserved += amount;
        accounts.in_flight += 1;
        Ok(Some(amount))
    }

    /// No further call is made. Returns the first reason that was given.
    pub(crate) fn stop(&self, reason: String) -> String {
        let first = self.stop_reason.get_or_init(|| reason).clone();
        self.settled.notify_waiters();
        first
    }

    pub(crate) fn spent_if_run_out(&self) -> Option<f64> {
        let accounts = self.accounts();
        accounts.has_run_out.then_some(accounts.spent)
    }

    pub(crate) fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.get().map(String::as_str)
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Budget for RunBudget {
    fn reserve(&self, least: f64, most: f64) -> BoxFuture<'_, Result<f64, String>> {
        Box::pin(async move {
            loop {
                let settled = self.settled.notified();
                if let Some(amount) = self.try_reserve(least, most)? {
                    return Ok(amount);
                }
                settled.await;
            }
        })
    }

    fn settle(&self, reserved: f64, bill: Bill) {
        let mut accounts = self.accounts();
        accounts.reserved -= reserved;
        accounts.in_flight -= usize::from(reserved > 0.0);
        match bill {
            Bill::Nothing => {}
            Bill::Reply(cost) => {
                accounts.pay(cost);
                accounts.has_billed = true;
            }
            Bill::Overhead(entry) => {
                accounts.pay_overhead(entry.cost_usd);
                if let Err(unrecorded) = accounts.overhead_log.add(entry) {
                    self.stop(format!("{unrecorded:#}"));
                }
            }
        }
        drop(accounts);
        self.settled.notify_waiters();
    }

    fn run_out(&self) -> String {
        self.accounts().has_run_out = true;
        let Accounts { spent, overhead, .. } = *self.accounts();
        let budget = self.budget.unwrap_or(spent);
        self.stop(format!(
            "the budget of ${budget} won't cover another whole reply: ${spent:.4} is spent, \
             ${overhead:.4} of it on checks and unfinished replies. Raise --budget"
        ))
    }
}
