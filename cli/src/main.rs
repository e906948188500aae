//! The `moc` command.

fn main() {}
