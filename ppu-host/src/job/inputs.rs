//! What a PPU program would have given an SPU program that runs without one: its `argp` and `envp`,
//! and words for its mailbox. The words that it writes to its outbound mailboxes are printed.

use std::fs;
use std::io::{self, Write};

use moc_launch::{Inputs, Parameter};

use crate::error::CellError;
use crate::machine::{EffAddr, Machine, SpeId};

/// The inputs of a job that has been started.
#[derive(Default)]
pub struct Feeder {
    inputs: Inputs,
    /// The values of `argp` and `envp`.
    pub parameters: [u64; 2],
    /// The size of the file that `argp` points to.
    argp_bytes: usize,
    /// How many of the mailbox words each SPE has been given.
    given: Vec<usize>,
}

impl Feeder {
    /// Puts the files in main storage, once for all `spes`.
    pub fn new(inputs: &Inputs, machine: &mut dyn Machine, spes: usize) -> Result<Self, CellError> {
        let mut place = |parameter: &Option<Parameter>| match parameter {
            None => Ok((0, 0)),
            Some(Parameter::Number(number)) => Ok((*number, 0)),
            Some(Parameter::File(path)) => {
                let failure = |source| CellError::Read {
                    path: path.clone(),
                    source,
                };
                let bytes = fs::read(path).map_err(failure)?;
                let size = bytes.len() as u64;
                let address = machine
                    .allocate(size)
                    .ok_or(CellError::NoMainStorage(size))?;
                machine.write_main(address, &bytes)?;
                Ok::<_, CellError>((address.0, bytes.len()))
            }
        };
        let ((argp, argp_bytes), (envp, _)) = (place(&inputs.argp)?, place(&inputs.envp)?);
        Ok(Self {
            inputs: inputs.clone(),
            parameters: [argp, envp],
            argp_bytes,
            given: vec![0; if inputs.is_empty() { 0 } else { spes }],
        })
    }

    /// Serves the mailboxes, if the job has inputs, and says whether that has moved any word.
    pub fn serve(&mut self, machine: &mut dyn Machine) -> bool {
        let mut has_moved = false;
        for (number, given) in self.given.iter_mut().enumerate() {
            let spe = SpeId(number);
            while self
                .inputs
                .mailbox
                .get(*given)
                .is_some_and(|&it| machine.write_mailbox(spe, it))
            {
                (*given, has_moved) = (*given + 1, true);
            }
            let words = [
                machine.read_mailbox(spe),
                machine.read_interrupt_mailbox(spe),
            ];
            for (word, name) in words.into_iter().zip(["mailbox", "interrupt mailbox"]) {
                if let Some(word) = word {
                    // There is nowhere left to say that stderr has failed.
                    _ = writeln!(
                        io::stderr(),
                        "moc: SPE {number}: {name}: {word} ({word:#x})"
                    );
                    has_moved = true;
                }
            }
        }
        has_moved
    }

    /// Writes what has become of the file that `argp` points to, if that is wanted.
    pub fn save(&self, machine: &mut dyn Machine) -> Result<(), CellError> {
        let Some(path) = self.inputs.saved_argp.clone() else {
            return Ok(());
        };
        let mut bytes = vec![0; self.argp_bytes];
        machine.read_main(EffAddr(self.parameters[0]), &mut bytes)?;
        fs::write(&path, bytes).map_err(|source| CellError::Write { path, source })
    }
}
