//! `MOC_LOG`: the host's own diagnostics, on stderr.

use std::io::Write;
use std::sync::Once;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

const VARIABLE: &str = "MOC_LOG";

/// Turns the log on, if the environment asks for it.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let Some(setting) = std::env::var_os(VARIABLE).filter(|it| !it.is_empty()) else {
            return;
        };
        let Some(filter) = setting.to_str().and_then(parse) else {
            let message = format!(
                "moc: {VARIABLE}={} is ignored: give info, debug, trace, or a list such as \
                 info,moc::call=trace\n",
                setting.display()
            );
            _ = std::io::stderr().write_all(message.as_bytes());
            return;
        };
        let lines = fmt::layer().with_writer(std::io::stderr);
        let log = tracing_subscriber::registry().with(lines).with(filter);
        // A Rust program may have a subscriber of its own.
        _ = tracing::subscriber::set_global_default(log);
    });
}

fn parse(setting: &str) -> Option<Targets> {
    if setting == "1" {
        return Some(Targets::new().with_default(Level::DEBUG));
    }
    // Any other word would be taken for a target, and quietly show nothing.
    let is_ours = |(target, _): (&str, _)| target.starts_with("moc");
    (setting.parse().ok()).filter(|targets: &Targets| targets.iter().all(is_ours))
}
