//! `--timeout`: the launcher sends itself `SIGTERM`, at which every kind of job ends in order.

use std::env;
use std::ffi::c_int;
use std::sync::OnceLock;

use anyhow::{Context, Result};

const VARIABLE: &str = "MPIEXEC_TIMEOUT";

static MESSAGE: OnceLock<String> = OnceLock::new();

extern "C" fn expire(_: c_int) {
    let message = MESSAGE.get().map_or("", String::as_str);
    // SAFETY: a handler may make these calls, and the message is as long as is said.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::kill(libc::getpid(), libc::SIGTERM);
    }
}

/// Starts the clock, if the option or the variable asks for it.
pub fn start(option: Option<u32>) -> Result<()> {
    let seconds = match (option, env::var(VARIABLE)) {
        (Some(seconds), _) => seconds,
        // MPICH takes a negative number for no limit.
        (None, Ok(text)) if !text.is_empty() => (text.parse::<i32>())
            .with_context(|| format!("{VARIABLE} is `{text}`, not a number of seconds"))?
            .max(0) as u32,
        _ => 0,
    };
    if seconds > 0 {
        MESSAGE.get_or_init(|| format!("moc: the job has run out of its {seconds} s\n"));
        // SAFETY: the handler is safe at any moment. A child of `fork` inherits no alarm.
        unsafe {
            libc::signal(libc::SIGALRM, expire as *const () as libc::sighandler_t);
            libc::alarm(seconds);
        }
    }
    Ok(())
}
