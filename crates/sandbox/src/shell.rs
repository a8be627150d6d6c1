//! Our side of `supervisor.sh`, the long-lived shell that runs a session's commands.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use phasebench_disk::At;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::task::unconstrained;
use tokio::time::timeout;

use crate::capture::Capture;
use crate::clock::time_out;
use crate::cores::Permit;
use crate::kind::SandboxKind;
use crate::launch::Launch;
use crate::load::Lost;
use crate::marked::discard;
use crate::process::{Process, Streams};
use crate::session::Output;
use crate::watchdog::Violation;

/// How long the supervisor may take over what is its own work, on a machine under heavy load.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const PIPE_BYTES: usize = 64 << 10;

pub(crate) struct Shell {
    launch: Launch,
    process: Process,
    channel: Channel,
    /// The same socket, for use outside the runtime.
    socket: std::os::unix::net::UnixStream,
    commands: u64,
    /// Before the first command: its own, and those of its services.
    own_processes: Option<usize>,
    /// Waiting for a command, as far as we know.
    idle: bool,
}

/// The line to the supervisor.
struct Channel {
    stream: BufReader<UnixStream>,
    /// A reply that has come only in part.
    partial: Vec<u8>,
}

/// A command that the supervisor has taken on. It has a pipe of its own, so that what it leaves in the
/// background never writes into a later command's output.
pub(crate) struct Started {
    name: String,
    output: pipe::Receiver,
    /// Until the command has opened the pipe, this keeps it from reading as ended.
    writer: File,
}

impl Shell {
    pub(crate) async fn start(launch: Launch) -> Result<Self> {
        let since = Instant::now();
        let (socket, theirs) = std::os::unix::net::UnixStream::pair()?;
        let end = || theirs.try_clone().map(|end| OwnedFd::from(end).into());
        let streams = Streams {
            stdin: end()?,
            stdout: end()?,
            stderr: end()?,
            held_open: Some(socket.try_clone()?.into()),
        };
        drop(theirs);
        let process = launch.spawn(include_str!("supervisor.sh"), Vec::new(), streams).await?;
        socket.set_nonblocking(true)?;
        let stream = BufReader::with_capacity(256, UnixStream::from_std(socket.try_clone()?)?);
        let channel = Channel { stream, partial: Vec::new() };
        let mut shell =
            Self { launch, process, channel, socket, commands: 0, own_processes: None, idle: false };
        let mut reason = "it gave no reason".to_owned();
        while let Ok(Some(line)) = timeout(REPLY_TIMEOUT, shell.channel.reply()).await {
            if line == "ready" {
                shell.idle = true;
                tracing::debug!(
                    kind = %shell.launch.kind(),
                    checkout = %shell.launch.confinement.outside.root.display(),
                    seconds = since.elapsed().as_secs_f64(),
                    "sandbox started"
                );
                return Ok(shell);
            }
            reason = line;
        }
        shell.process.check_disk(&reason)?;
        bail!("the sandbox did not start ({reason})")
    }

    /// The file of its network namespace.
    pub(crate) async fn network(&self) -> Result<PathBuf> {
        self.process.network().await
    }

    pub(crate) fn is_running(&self) -> bool {
        self.process.count() > 0
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.idle
    }

    /// Lets [`Self::has_jobs`] tell, if no command has run yet.
    pub(crate) fn count_own_processes(&mut self) {
        if self.commands == 0 {
            self.own_processes = Some(self.process.count());
        }
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.commands > 0 && self.own_processes.is_none_or(|own| self.process.count() > own)
    }

    /// Hands over a command. `None` means that the sandbox has ended, and the command has not run.
    pub(crate) async fn begin(&mut self, command: &str) -> Result<Option<Started>> {
        self.idle = false;
        self.commands += 1;
        let name = self.commands.to_string();
        let file = self.launch.confinement.outside.control.join(&name);
        let (output, writer) = prepare(&file, command).at(&file)?;
        let sent = self.channel.stream.write_all(format!("{name}\n").as_bytes()).await.is_ok();
        let accepted = sent && matches!(timeout(REPLY_TIMEOUT, self.channel.reply()).await, Ok(Some(_)));
        Ok(accepted.then_some(Started { name, output, writer }))
    }

    pub(crate) async fn finish(
        &mut self,
        started: Started,
        limit: Duration,
        mut permit: Permit,
        lost: Lost<'_>,
    ) -> Result<Output> {
        let Started { name, output, writer } = started;
        let mut capture = Capture::new(self.launch.confinement.policy.limits.output_bytes);
        let id = timeout(REPLY_TIMEOUT, self.channel.number()).await.ok().flatten();
        let ended = match id {
            Some(_) => tokio::select! {
                biased;
                code = self.channel.collect(&output, &mut capture) => Ok(code),
                // A flood of output would use up the task's budget before this is polled.
                () = unconstrained(time_out(&self.process, limit, &mut permit, lost)) => Err(()),
            },
            None => Ok(None),
        };
        let exit_code = ended.as_ref().ok().copied().flatten();
        let timed_out = ended.is_err();
        self.idle = exit_code.is_some();
        if let (true, Some(id)) = (timed_out, id) {
            self.process.kill_command(id);
            self.idle = matches!(timeout(EXIT_TIMEOUT, self.channel.number()).await, Ok(Some(_)));
        }
        drop(writer);
        if !drain(&output, &mut capture) {
            tokio::spawn(discard(output));
        }
        remove(&self.launch.confinement.outside.control.join(name));
        let mut text = capture.into_text();
        if !self.idle || self.process.violation().is_some() {
            self.idle = false;
            text.extend(text.chars().last().filter(|last| *last != '\n').map(|_| '\n'));
            text += &self.exit_notice()?;
        }
        self.process.check_disk(&text)?;
        Ok(Output { exit_code: exit_code.filter(|_| self.idle), timed_out, text })
    }

    /// Tells the model that the sandbox has ended, or fails if the episode must end with it.
    pub(crate) fn exit_notice(&self) -> Result<String> {
        let reason = self.process.violation().map(Violation::into_reason).transpose()?;
        let reason = reason.as_deref().unwrap_or("the sandbox ended");
        Ok(format!("[all processes were stopped: {reason}]\n"))
    }

    /// Under bubblewrap, asks the supervisor to leave, which takes every other process with it.
    pub(crate) fn close_input(&self) {
        if self.launch.kind() == SandboxKind::Bwrap {
            let _ = self.socket.shutdown(Shutdown::Write);
        }
    }
}

impl Channel {
    /// Gathers output until the supervisor reports the exit code.
    async fn collect(&mut self, output: &pipe::Receiver, capture: &mut Capture) -> Option<i32> {
        let mut buffer = Vec::new();
        loop {
            tokio::select! {
                biased;
                code = self.number() => return code,
                _ = output.readable() => {
                    buffer.resize(PIPE_BYTES, 0);
                    let length = output.try_read(&mut buffer).unwrap_or(0);
                    capture.push(&buffer[..length]);
                    tokio::task::consume_budget().await;
                }
            }
        }
    }

    /// The supervisor's next line. Nothing is lost if this is cancelled.
    async fn reply(&mut self) -> Option<String> {
        (&mut self.stream).take(4096).read_until(b'\n', &mut self.partial).await.ok()?;
        let line = std::mem::take(&mut self.partial);
        Some(String::from_utf8_lossy(line.strip_suffix(b"\n")?).into_owned())
    }

    async fn number(&mut self) -> Option<i32> {
        self.reply().await?.parse().ok()
    }
}

impl Drop for Shell {
    /// Leaving in good order means that the sandbox is empty on return, and that its CPU time counts as ours.
    fn drop(&mut self) {
        if self.idle && self.launch.kind() == SandboxKind::Bwrap {
            self.close_input();
            let _ = self
                .socket
                .set_nonblocking(false)
                .and_then(|()| self.socket.set_read_timeout(Some(EXIT_TIMEOUT)));
            let _ended = self.socket.read(&mut [0]);
        }
    }
}

/// Writes a command's file, and makes and opens the pipe for its output.
fn prepare(file: &Path, command: &str) -> io::Result<(pipe::Receiver, File)> {
    let pipe = file.with_extension("out");
    remove(file);
    fs::write(file, command)?;
    let name = CString::new(pipe.as_os_str().as_bytes())?;
    // SAFETY: the name is a C string that outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((pipe::OpenOptions::new().open_receiver(&pipe)?, File::options().write(true).open(&pipe)?))
}

fn remove(file: &Path) {
    let _ = fs::remove_file(file).and_then(|()| fs::remove_file(file.with_extension("out")));
}

/// Takes what is in the pipe now, and says whether that was the end of it.
fn drain(output: &pipe::Receiver, capture: &mut Capture) -> bool {
    let mut buffer =
        vec![0; rustix::io::ioctl_fionread(output).map_or(PIPE_BYTES, |waiting| waiting as usize)];
    let length = rustix::io::read(output, &mut buffer[..]).unwrap_or(0);
    capture.push(&buffer[..length]);
    rustix::io::read(output, &mut [0; 1]) == Ok(0)
}
