//! Setting and asking for a file's view.

use alloc::boxed::Box;
use alloc::rc::Rc;

use moc_calls::{Collective, Problem, abi};

use super::{File, Setting};
use crate::mpi::base::argument::{At, Text};
use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::io::representation::{Converter, Representation};
use crate::mpi::io::view::View;
use crate::mpi::object::info::Info;
use crate::mpi::state::Mpi;

/// The value of `MPI_DISPLACEMENT_CURRENT`.
const CURRENT: i64 = -1;

impl<M: Machine> Mpi<M> {
    pub fn file_set_view(
        &self,
        file: Rc<File>,
        displacement: At<i64>,
        etype: At<Handle>,
        filetype: At<Handle>,
        name: At<&[u8]>,
        hints: Info,
    ) -> Outcome {
        let is_sequential = file.mode & abi::MPI_MODE_SEQUENTIAL != 0;
        if is_sequential != (displacement.0 == CURRENT) || displacement.0 < CURRENT {
            return Err(displacement.reject(Problem::BadValue));
        }
        let found = self.files().representations.borrow().find(name.0);
        let representation =
            found.ok_or_else(|| name.part(0).reject(Problem::UnknownRepresentation))?;
        let in_file = |it| {
            self.layout(it, true)
                .and_then(|_| self.layout_in_file(&representation, it))
        };
        let (unit, layout) = (in_file(etype)?.measures().bytes, in_file(filetype)?);
        let measures = layout.measures();
        if unit == 0
            || !measures.bytes.is_multiple_of(unit)
            || measures.start < 0
            || measures.extent < 0
        {
            return Err(Error::of(Problem::BadFiletype));
        }
        self.agree(
            Collective::FileSetView,
            file.comm(),
            Ok(()),
            moc_calls::hash(name.0).into(),
        )?;
        let mut displacement = displacement.0;
        if is_sequential {
            displacement = self.file_get_byte_offset(
                file.clone(),
                At(self.file_get_position_shared(file.clone())?, 1),
            )?;
            self.agree(Collective::FileSetView, file.comm(), Ok(()), 0)?;
        }
        self.set_shared_pointer(Collective::FileSetView, &file, Ok(0))?;
        let (view, datatypes) = (
            View::new(displacement, unit as i64, layout),
            [etype.0, filetype.0],
        );
        self.retain_types(&datatypes);
        let old = file.setting.replace(Rc::new(Setting {
            view,
            datatypes,
            representation,
            name: name.0.into(),
        }));
        file.pointer.set(0);
        self.file_set_info(file, hints)?;
        old.datatypes
            .into_iter()
            .try_for_each(|it| self.release_type(it))
    }

    pub fn file_get_view(&self, file: Rc<File>) -> Outcome<(i64, Handle, Handle, Text)> {
        let setting = file.setting();
        self.retain_types(&setting.datatypes);
        let [etype, filetype] = setting.datatypes;
        Ok((
            setting.view.displacement,
            etype,
            filetype,
            setting.name.clone().into(),
        ))
    }

    pub fn file_get_byte_offset(&self, file: Rc<File>, offset: At<i64>) -> Outcome<i64> {
        let view = &file.setting().view;
        let position = offset
            .0
            .checked_mul(view.unit)
            .filter(|it| (0..i64::MAX).contains(it));
        Ok(view.offset_of(position.ok_or_else(|| offset.reject(Problem::BadValue))?))
    }

    pub fn file_get_type_extent(&self, file: Rc<File>, datatype: At<Handle>) -> Outcome<isize> {
        Ok(self
            .layout_in_file(&file.setting().representation, datatype)?
            .measures()
            .extent)
    }

    pub fn register_datarep(&self, name: At<&[u8]>, converter: Box<dyn Converter>) -> Outcome {
        let (files, length) = (self.files(), name.part(name.0.len() as isize));
        let mut representations = files.representations.borrow_mut();
        if !(1..abi::MPI_MAX_DATAREP_STRING as isize).contains(&length.0) {
            return Err(
                length.reject_against(Problem::BadName, abi::MPI_MAX_DATAREP_STRING as isize - 1)
            );
        }
        if representations.find(name.0).is_some() {
            return Err(name.part(0).reject(Problem::RepresentationExists));
        }
        representations.0.push((
            name.0.into(),
            Representation::Registered(Rc::new(Callback::new(converter))),
        ));
        Ok(())
    }
}
