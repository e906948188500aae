//! Control variables: the tunables, as `unsigned`s. They can be written until the rank starts.

use alloc::format;
use core::cell::Cell;

use moc_calls::abi;

use super::{NO_HANDLE, Object, fail, row, text};
use crate::mpi::base::argument::Text;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::process::Process;
use crate::tunables::{Tunable, Tunables};

/// That of its variable in the environment.
fn name_of(tunable: &Tunable) -> Text {
    format!("MOC_{}", tunable.name)
        .to_ascii_uppercase()
        .into_bytes()
        .into()
}

impl<M: Machine> Process<M> {
    pub fn t_cvar_get_num(&self) -> Outcome<usize> {
        self.require_tools().map(|()| Tunables::TABLE.len())
    }

    pub fn t_cvar_get_index(&self, name: &[u8]) -> Outcome<usize> {
        self.require_tools()?;
        let index = Tunables::TABLE.iter().position(|it| *name_of(it) == *name);
        index.map_or_else(|| fail(abi::MPI_T_ERR_INVALID_NAME), Ok)
    }

    pub fn t_cvar_get_info(
        &self,
        index: i32,
    ) -> Outcome<(Text, i32, Handle, Handle, Text, i32, i32)> {
        let tunable = self
            .require_tools()
            .and_then(|()| row(Tunables::TABLE, index))?;
        let scope = match tunable.is_agreed {
            _ if cfg!(spu) => abi::MPI_T_SCOPE_CONSTANT,
            true => abi::MPI_T_SCOPE_ALL_EQ,
            false => abi::MPI_T_SCOPE_LOCAL,
        };
        let (verbosity, datatype) = (abi::MPI_T_VERBOSITY_TUNER_BASIC, Handle(abi::MPI_UNSIGNED));
        Ok((
            name_of(tunable),
            verbosity,
            datatype,
            NO_HANDLE,
            text(tunable.meaning),
            abi::MPI_T_BIND_NO_OBJECT,
            scope,
        ))
    }

    pub fn t_cvar_handle_alloc(&self, index: i32, _object: *mut u8) -> Outcome<(Handle, i32)> {
        self.with_tools(|tools| {
            row(Tunables::TABLE, index)?;
            Ok((tools.objects.insert(Object::Control(index as usize)), 1))
        })
    }

    fn control_variable(&self, handle: Handle) -> Outcome<usize> {
        self.with_tools(|tools| match tools.objects.get(handle) {
            Some(&Object::Control(index)) => Ok(index),
            _ => fail(abi::MPI_T_ERR_INVALID_HANDLE),
        })
    }

    pub fn t_cvar_handle_free(&self, handle: &Cell<Handle>) -> Outcome {
        self.control_variable(handle.get())?;
        self.with_tools(|tools| Ok(_ = tools.objects.remove(handle.replace(NO_HANDLE))))
    }

    pub fn t_cvar_read(&self, handle: Handle, value: &Cell<u32>) -> Outcome {
        let field = Tunables::TABLE[self.control_variable(handle)?].field;
        let mut tunables = self
            .with_engine(|it| *it.tunables())
            .unwrap_or_else(M::tunables);
        value.set(*field(&mut tunables) as u32);
        Ok(())
    }

    pub fn t_cvar_write(&self, handle: Handle, value: &Cell<u32>) -> Outcome {
        let index = self.control_variable(handle)?;
        match self.mpi() {
            None if M::set_tunable(index, value.get() as usize) => Ok(()),
            Some(_) if cfg!(not(spu)) => fail(abi::MPI_T_ERR_CVAR_SET_NOT_NOW),
            _ => fail(abi::MPI_T_ERR_CVAR_SET_NEVER),
        }
    }
}
