//! How ranks and their threads wait, and how they find out that they would wait for ever.

pub mod deadlock;
mod lock;
mod patience;
mod sleep;
pub mod wait_state;

pub use lock::ThreadLock;
#[cfg(test)]
pub use sleep::ASLEEP;
pub use sleep::{Policy, SleepWord, Sleeper};
