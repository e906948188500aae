//! Finding the datatype behind a handle, and checking buffers.

use alloc::vec;

use moc_calls::abi::Family;
use moc_calls::{Problem, abi};

use crate::datatype::{Block, Buffer, Datatype};
use crate::mpi::base::argument::{At, Integer};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::predefined;
use crate::mpi::object::datatype::{Contents, Type, plain_array};
use crate::mpi::state::Mpi;
use crate::types::Element;

/// Whether a predefined datatype is a struct, as `MPI_DOUBLE_INT` is.
pub(in crate::mpi) fn is_struct((element, family): (Element, Family)) -> bool {
    family == Family::Pair && element != Element::IntInt
}

/// The layout of a predefined datatype.
fn layout_of(found @ (element, _): (Element, Family)) -> Datatype {
    let fields = element
        .scalars()
        .filter(|_| is_struct(found))
        .and_then(|[value, index]| {
            let field = |offset, element| Block::row(offset as isize, 1, Datatype::Basic(element));
            Datatype::structure(vec![field(0, value), field(element.size() / 2, index)])
        });
    fields.unwrap_or(Datatype::Basic(element))
}

impl<M: Machine> Mpi<M> {
    /// The layout of a pair that is a struct. It is reached through [`Machine::pair_layout`].
    pub fn pair_layout(&self, handle: At<Handle>) -> Outcome<Datatype> {
        self.engine.enable_derived_datatypes();
        Ok(self.oldtype(handle)?.layout.clone())
    }

    pub(in crate::mpi) fn layout(
        &self,
        handle: At<Handle>,
        needs_commit: bool,
    ) -> Outcome<Datatype> {
        match (
            predefined::find(handle.0),
            self.types.borrow().get(handle.0),
        ) {
            (Some(found), _) => match M::pair_layout().filter(|_| is_struct(found)) {
                Some(pair_layout) => pair_layout(self, handle),
                None => Ok(Datatype::Basic(found.0)),
            },
            (_, Some(it)) if it.is_committed.get() || !needs_commit => Ok(it.layout.clone()),
            (_, it) => {
                Err(handle.reject(it.map_or(Problem::BadDatatype, |_| Problem::Uncommitted)))
            }
        }
    }

    /// A datatype's layout.
    pub fn datatype(&self, handle: At<Handle>) -> Outcome<Datatype> {
        self.layout(handle, false)
    }

    /// A datatype as an object, which a predefined one becomes when it is first asked for.
    pub fn oldtype(&self, handle: At<Handle>) -> Outcome<Type> {
        let Some(found) = predefined::find(handle.0) else {
            return self
                .types
                .borrow()
                .get(handle.0)
                .cloned()
                .ok_or_else(|| handle.reject(Problem::BadDatatype));
        };
        let mut named = self.rare().named_types.borrow_mut();
        let index = named
            .iter()
            .position(|it| it.handle == handle.0)
            .unwrap_or_else(|| {
                named.push(Type::new(
                    handle.0,
                    layout_of(found),
                    Contents::new(abi::MPI_COMBINER_NAMED),
                ));
                named.len() - 1
            });
        Ok(named[index].clone())
    }

    /// # Safety
    /// If the arguments pass the checks, they meet the contract of [`Buffer::new`].
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn buffer<T: Integer>(
        &self,
        address: At<*mut u8>,
        count: At<T>,
        datatype: At<Handle>,
    ) -> Outcome<Buffer> {
        let count = count.part(count.0.nearest());
        let datatype = match plain_array(address.0, count.0, datatype.0) {
            Some(element) => Datatype::Basic(element),
            None => self.unusual_buffer(address, count, T::GREATEST.nearest(), datatype)?,
        };
        // SAFETY: as the caller promises.
        Ok(unsafe { Buffer::new(address.0, count.0 as usize, datatype) })
    }

    #[cold]
    #[inline(never)]
    fn unusual_buffer(
        &self,
        address: At<*mut u8>,
        count: At<isize>,
        limit: isize,
        handle: At<Handle>,
    ) -> Outcome<Datatype> {
        let datatype = self.layout(handle, true)?;
        let (bytes, start) = match &datatype {
            Datatype::Basic(element) => (element.size(), 0),
            derived => derived
                .derived_measures()
                .map_or((0, 0), |it| (it.bytes, it.start)),
        };
        let limit = (limit as usize).min(isize::MAX as usize / bytes.max(1));
        let items = count.below(limit + 1, Problem::BadCount)?;
        match address.0.addr() {
            abi::MPI_IN_PLACE => Err(address.part(0).reject(Problem::MisplacedInPlace)),
            // A datatype with absolute addresses goes with `MPI_BOTTOM`, which is null.
            0 if start == 0 && items * bytes > 0 => {
                Err(address.part(count.0).reject(Problem::NullBuffer))
            }
            _ => Ok(datatype),
        }
    }
}
