//! Making and freeing windows.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ptr::null_mut;

use moc_calls::{Collective, Problem};

use crate::datatype::Scratch;
use crate::fabric::Address;
use crate::fabric::capability::Reach;
use crate::mpi::base::argument::{At, Value, Wide};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::collective::form::Blocking;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::rma::{Exposure, Flavor, Memory, Server, Window};
use crate::mpi::state::Mpi;
use crate::types::Data;

/// With `alloc_shared_noncontig`, no two members' parts share a cache line.
const LINE: i64 = 128;
/// An SPE's window is reached by DMA only if it has no quadword in common with another variable.
const QUADWORD: usize = 16;

/// Checks a window's size and unit.
fn shape(size: At<isize>, unit: At<Wide>) -> Outcome<[i64; 2]> {
    match (size.0, unit.0.value()) {
        (..0, _) => Err(size.reject(Problem::BadWindowSize)),
        (_, ..=0) => Err(unit.reject(Problem::BadDisplacement)),
        (size, unit) => Ok([size as i64, unit]),
    }
}

fn call_of(flavor: Flavor) -> Collective {
    match flavor {
        Flavor::Create => Collective::WinCreate,
        Flavor::Allocate => Collective::WinAllocate,
        Flavor::Dynamic => Collective::WinCreateDynamic,
        Flavor::Shared => Collective::WinAllocateShared,
    }
}

impl<M: Machine> Mpi<M> {
    #[inline(always)]
    pub fn window(&self, handle: At<Handle>) -> Outcome<Rc<Window>> {
        let found = self
            .windows
            .get()
            .and_then(|it| it.table.borrow().get(handle.0).cloned());
        found.ok_or_else(|| handle.reject(Problem::BadWindow))
    }

    /// The same error for a window's handler, if the handle is a window's.
    #[cold]
    #[inline(never)]
    pub fn blame_window(&self, error: Error, handle: Handle) -> Error {
        let windows = self.windows.get().map(|it| it.table.borrow());
        match windows.as_ref().and_then(|it| it.get(handle)) {
            Some(window) => window.comm.claim(error),
            None => error,
        }
    }

    /// Memory that others can map if there is any, and else from the heap.
    fn allocate(&self, bytes: usize) -> Option<(*mut u8, Memory)> {
        // SAFETY: the work does not use the engine.
        if let Some(block) = unsafe {
            self.engine
                .with_remote_memory(|it| it.allocate_shared(bytes))
        }
        .flatten()
        {
            return Some((block.as_ptr(), Memory::Shared(block)));
        }
        let mut block = Scratch::new(bytes.max(1)).ok()?;
        Some((block.address(), Memory::Heap { _block: block }))
    }

    /// Makes a window over memory that each member has, or has failed to get.
    #[inline(never)]
    fn make_window(
        &self,
        comm: &Comm,
        flavor: Flavor,
        own: Outcome<(*mut u8, Memory)>,
        [size, unit]: [i64; 2],
    ) -> Outcome<Rc<Window>> {
        let (call, engine) = (call_of(flavor), &self.engine);
        let comm = self.hidden_duplicate(call, comm)?;
        let (base, memory, outcome) = match own {
            Ok((base, memory)) => (base, memory, Ok(())),
            Err(error) => (null_mut(), Memory::None, Err(error)),
        };
        let padding = if matches!(memory, Memory::Heap { .. } | Memory::Shared(_)) {
            QUADWORD
        } else {
            1
        };
        let exposed = (flavor != Flavor::Dynamic)
            .then(|| Data::raw(base, (size as usize).next_multiple_of(padding)));
        let exposure = Exposure::new(engine, flavor, exposed, &memory, comm.size());
        let [address, control, batch] = exposure.addresses();
        let entries = self.share(
            call,
            &comm,
            [
                size,
                if outcome.is_ok() { unit } else { 0 },
                address,
                control,
                batch,
            ],
        )?;
        let shapes: Vec<_> = entries.iter().map(|it| [it[0], it[1]]).collect();
        let mut window = Window::new(comm.clone(), flavor, base, memory, &shapes);
        let routes =
            window.find_routes(engine, &mut entries.iter().map(|it| [it[2], it[3], it[4]]));
        let have_routes = self
            .share(call, &comm, [routes.is_some().into()])?
            .iter()
            .all(|it| it[0] != 0);
        window.connect(exposure, routes.filter(|_| have_routes));
        let is_mapped = |member| {
            window.mapping_of(member).is_some() || window.targets[member as usize].bytes == 0
        };
        let outcome = outcome.and_then(|()| match () {
            _ if shapes.iter().any(|it| it[1] == 0) => Err(Error::of(Problem::PeerHasNoMemory)),
            _ if flavor == Flavor::Shared && !(0..comm.size() as u32).all(is_mapped) => {
                Err(Error::of(Problem::NotShareable))
            }
            _ => Ok(()),
        });
        outcome.inspect_err(|_| window.release(engine))?;

        let (window, windows) = (Rc::new(window), self.windows.get_or_init(Rc::default));
        comm.handle
            .set(windows.table.borrow_mut().insert(window.clone()));
        if Server::<M>::start(engine, &window)? {
            self.hooks.close_windows.set(Some(Self::close_windows));
            windows.served.borrow_mut().push(window.clone());
        }
        Ok(window)
    }

    fn publish_window(
        &self,
        window: Outcome<Rc<Window>>,
        hints: Info,
    ) -> Outcome<(*mut u8, Handle)> {
        let window = window?;
        self.win_set_info(window.clone(), hints)?;
        Ok((window.base, window.comm.handle.get()))
    }

    /// # Safety
    /// The memory lasts until the window is freed.
    pub unsafe fn win_create(
        &self,
        base: At<*mut u8>,
        size: At<isize>,
        unit: At<Wide>,
        hints: Info,
        comm: &Comm,
    ) -> Outcome<Handle> {
        let shape = shape(size, unit)?;
        if size.0 > 0 {
            base.not_null()?;
        }
        Ok(self
            .publish_window(
                self.make_window(comm, Flavor::Create, Ok((base.0, Memory::None)), shape),
                hints,
            )?
            .1)
    }

    pub fn win_create_dynamic(&self, hints: Info, comm: &Comm) -> Outcome<Handle> {
        let window = self.make_window(
            comm,
            Flavor::Dynamic,
            Ok((null_mut(), Memory::None)),
            [0, 1],
        );
        Ok(self.publish_window(window, hints)?.1)
    }

    pub(in crate::mpi) fn allocate_window(
        &self,
        comm: &Comm,
        shape: [i64; 2],
    ) -> Outcome<Rc<Window>> {
        let own = self
            .allocate(shape[0] as usize)
            .ok_or_else(|| Error::of(Problem::OutOfMemory));
        self.make_window(comm, Flavor::Allocate, own, shape)
    }

    pub fn win_allocate(
        &self,
        size: At<isize>,
        unit: At<Wide>,
        hints: Info,
        comm: &Comm,
    ) -> Outcome<(*mut u8, Handle)> {
        self.publish_window(self.allocate_window(comm, shape(size, unit)?), hints)
    }

    /// The first member allocates all the parts.
    pub fn win_allocate_shared(
        &self,
        size: At<isize>,
        unit: At<Wide>,
        hints: Info,
        comm: &Comm,
    ) -> Outcome<(*mut u8, Handle)> {
        let (shape, call) = (shape(size, unit)?, Collective::WinAllocateShared);
        let sizes = self.share(
            call,
            comm,
            [
                shape[0],
                (hints.flag(b"alloc_shared_noncontig") == Some(true)).into(),
            ],
        )?;
        let alignment = if sizes.iter().all(|it| it[1] != 0) {
            LINE
        } else {
            1
        };
        let sum = |sizes: &[[i64; 2]]| {
            sizes.iter().fold(0, |sum: i64, it| {
                sum.saturating_add(it[0]).saturating_add(alignment - 1) / alignment * alignment
            })
        };
        let (total, offset) = (
            sum(&sizes).nearest() as usize,
            sum(&sizes[..comm.rank()]) as usize,
        );
        let whole = (comm.rank() == 0).then(|| self.allocate(total)).flatten();
        // SAFETY: neither work uses the engine.
        let own = unsafe {
            let address = whole.as_ref().and_then(|it| {
                self.engine
                    .with_remote_memory(|remote| remote.expose(Some(Data::raw(it.0, total))))?
            });
            let [is_allocated, address] = self.share(
                call,
                comm,
                [whole.is_some().into(), address.map_or(0, |it| it.0 as i64)],
            )?[0];
            let first = comm.communicator.peer(0);
            match (
                whole,
                self.engine
                    .with_remote_memory(|it| it.reach(first, Address(address as u64), total))
                    .flatten(),
            ) {
                _ if is_allocated == 0 => Err(Error::of(Problem::OutOfMemory)),
                (Some(whole), _) => Ok(whole),
                (None, Some(Reach::Mapped(start))) => Ok((
                    start.add(offset),
                    Memory::Part(Address(address as u64).plus(offset)),
                )),
                _ => Err(Error::of(Problem::NotShareable)),
            }
        };
        self.publish_window(self.make_window(comm, Flavor::Shared, own, shape), hints)
    }

    /// Waits for all members, and then frees a window, which has this handle.
    pub(in crate::mpi) fn destroy_window(
        &self,
        call: Collective,
        window: &Rc<Window>,
        handle: Handle,
    ) -> Outcome {
        self.barrier(Blocking(call), &window.comm)?;
        window.close(&self.engine);
        window.release(&self.engine);
        if let Some(windows) = self.windows.get() {
            windows
                .served
                .borrow_mut()
                .retain(|it| !Rc::ptr_eq(it, window));
            windows.table.borrow_mut().remove(handle);
        }
        Ok(())
    }

    pub fn win_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        let window = self.window(handle.get())?;
        let free = || {
            window.require_no_epoch(true)?;
            self.delete_attributes(&window.comm)?;
            self.destroy_window(Collective::WinFree, &window, handle.0.get())
        };
        free().map_err(|it| window.comm.claim(it))?;
        handle.0.set(Handle::NO_WINDOW);
        Ok(())
    }

    /// A window that the program has not freed is served until all its members have come to their end.
    fn close_windows(&self) -> Outcome {
        for window in self
            .windows
            .get()
            .map(|it| it.served.take())
            .unwrap_or_default()
        {
            if !window.is_direct() {
                self.barrier(Blocking(Collective::Finalize), &window.comm)?;
            }
            window.close(&self.engine);
        }
        Ok(())
    }

    /// # Safety
    /// The memory lasts until it is detached.
    pub unsafe fn win_attach(&self, window: Rc<Window>, base: *mut u8, size: At<isize>) -> Outcome {
        window.require_flavor(window.flavor == Flavor::Dynamic)?;
        let bytes = usize::try_from(size.0).map_err(|_| size.reject(Problem::BadWindowSize))?;
        let (start, mut attached) = (base.expose_provenance(), window.attached.borrow_mut());
        let (end, place) = (
            start.saturating_add(bytes),
            attached.partition_point(|it| it.end <= start),
        );
        if attached.get(place).is_some_and(|next| next.start < end) {
            return Err(Error::of(Problem::AlreadyAttached));
        }
        attached.insert(place, start..end);
        // SAFETY: the work does not use the engine.
        unsafe {
            self.engine
                .with_remote_memory(|it| it.expose(Some(Data::raw(base, bytes))))
        };
        Ok(())
    }

    pub fn win_detach(&self, window: Rc<Window>, base: At<*mut u8>) -> Outcome {
        window.require_flavor(window.flavor == Flavor::Dynamic)?;
        let mut attached = window.attached.borrow_mut();
        let place = attached.partition_point(|it| it.start < base.0.addr());
        match attached
            .get(place)
            .is_some_and(|it| it.start == base.0.addr())
        {
            true => _ = attached.remove(place),
            false => return Err(base.part(0).reject(Problem::NeverAttached)),
        }
        Ok(())
    }
}
