//! Runs a program as though it were this process: signals go to it, and its ending is ours.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::low_level::emulate_default_handler;

pub fn run(command: &mut Command) -> Result<ExitStatus> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGCHLD, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    // Only now, so that the child inherits these as ignored if they are, as under nohup.
    for signal in [SIGHUP, SIGINT, SIGQUIT] {
        signals.add_signal(signal)?;
    }
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for signal in signals.wait() {
            // The terminal's signals come from the kernel, and have reached the child too.
            let from_a_process = signal.si_code <= 0;
            if let Some(signal) = Signal::from_named_raw(signal.si_signo).filter(|_| from_a_process) {
                kill_process(Pid::from_child(&child), signal)?;
            }
        }
    }
}

pub fn end_like(child: ExitStatus) -> Result<ExitCode> {
    let Some(signal) = child.signal() else { return Ok(ExitCode::from(child.code().unwrap_or(1) as u8)) };
    // Dying of the others would dump our core over the child's, so those become a status, as in a shell.
    if [SIGHUP, SIGINT, SIGTERM, SIGKILL].contains(&signal) {
        emulate_default_handler(signal)?;
    }
    Ok(ExitCode::from(128 + signal as u8))
}
