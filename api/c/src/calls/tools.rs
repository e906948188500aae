//! The events of the tools interface, whose callbacks and instances are C's pointers.
//!
//! Each call here is safe if its functions are null or of the standard's types, and an instance is the one
//! that a running callback was given.

use alloc::rc::Rc;
use core::ffi::c_int;
use core::mem::transmute;
use core::ptr::{from_ref, with_exposed_provenance};

use moc_calls::abi;
use moc_runtime::mpi::events::{ELEMENT_NAMES, ELEMENTS, Event, OnEvents, OnLoss};
use moc_runtime::mpi::{At, Error, Handle, Info, Outcome, Text};

use crate::library::{Anytime, PROCESS};
use crate::results::Optional;

type OnEvent = unsafe extern "C" fn(Handle, Handle, c_int, *mut u8);
type OnDrop = unsafe extern "C" fn(i64, Handle, c_int, c_int, *mut u8);
type OnFree = unsafe extern "C" fn(Handle, c_int, *mut u8);

unsafe fn event<'a>(instance: Handle) -> Outcome<&'a Event> {
    // SAFETY: see the module.
    unsafe { with_exposed_provenance::<Event>(instance.0).as_ref() }
        .ok_or_else(|| Error::code_of_tools(abi::MPI_T_ERR_INVALID_HANDLE))
}

/// Has the end of each call deliver events, while any are wanted.
fn follow_registrations() {
    #[cfg(not(spu))]
    crate::host::update_monitor();
}

impl Anytime {
    pub unsafe fn t_event_get_info(
        &self,
        index: c_int,
        datatypes: *mut Handle,
        displacements: *mut isize,
        count: Optional<c_int>,
    ) -> Outcome<(Text, c_int, Handle, Info, Text, c_int)> {
        let (name, description) = PROCESS.describe_event(index)?;
        let room = count
            .0
            .map_or(0, |it| it.replace(ELEMENTS.len() as c_int).max(0) as usize);
        for (place, &(_, datatype, offset, _)) in ELEMENTS.iter().take(room).enumerate() {
            // SAFETY: each array is null, or has the room that the program has said.
            unsafe {
                (!datatypes.is_null()).then(|| datatypes.add(place).write(Handle(datatype)));
                (!displacements.is_null()).then(|| displacements.add(place).write(offset as isize));
            }
        }
        Ok((
            name,
            abi::MPI_T_VERBOSITY_USER_BASIC,
            ELEMENT_NAMES,
            Info::default(),
            description,
            abi::MPI_T_BIND_NO_OBJECT,
        ))
    }

    pub fn t_event_handle_alloc(&self, index: c_int, object: *mut u8) -> Outcome<Handle> {
        PROCESS
            .t_event_handle_alloc(index, object)
            .inspect(|_| follow_registrations())
    }

    pub unsafe fn t_event_handle_free(
        &self,
        registration: Handle,
        state: *mut u8,
        function: *mut u8,
    ) -> Outcome {
        PROCESS.free_registration(registration)?;
        follow_registrations();
        // SAFETY: see the module.
        unsafe {
            transmute::<*mut u8, Option<OnFree>>(function)
                .inspect(|it| it(registration, PROCESS.required_safety(), state))
        };
        Ok(())
    }

    pub unsafe fn t_event_register_callback(
        &self,
        registration: Handle,
        safety: c_int,
        state: *mut u8,
        function: *mut u8,
    ) -> Outcome {
        // SAFETY: see the module.
        let listener = unsafe { transmute::<*mut u8, Option<OnEvent>>(function) }.map(
            |function| -> Rc<OnEvents> {
                // SAFETY: see the module.
                Rc::new(move |it, registration, safety, state| unsafe {
                    function(
                        Handle(from_ref(it).expose_provenance()),
                        registration,
                        safety,
                        state,
                    )
                })
            },
        );
        PROCESS.set_listener(registration, safety, state, listener)
    }

    pub unsafe fn t_event_set_dropped_handler(
        &self,
        registration: Handle,
        function: *mut u8,
    ) -> Outcome {
        // SAFETY: see the module.
        let listener = unsafe { transmute::<*mut u8, Option<OnDrop>>(function) }.map(
            |function| -> Rc<OnLoss> {
                // SAFETY: see the module.
                Rc::new(move |count, registration, safety, state| unsafe {
                    function(count as i64, registration, 0, safety, state)
                })
            },
        );
        PROCESS.set_drop_listener(registration, listener)
    }

    pub unsafe fn t_event_read(
        &self,
        instance: Handle,
        index: c_int,
        room: At<*mut u8>,
    ) -> Outcome {
        let &(.., offset, size) = ELEMENTS
            .get(index as usize)
            .ok_or_else(|| Error::code_of_tools(abi::MPI_T_ERR_INVALID_INDEX))?;
        // SAFETY: see the module. The program has room for the element's datatype.
        unsafe {
            room.not_null()?
                .copy_from_nonoverlapping(from_ref(event(instance)?).cast::<u8>().add(offset), size)
        };
        Ok(())
    }

    pub unsafe fn t_event_copy(&self, instance: Handle, room: At<*mut u8>) -> Outcome {
        let start = room.not_null()?;
        // SAFETY: see the module. The program has room for each element at its displacement.
        (0..).zip(ELEMENTS).try_for_each(|(index, it)| unsafe {
            self.t_event_read(instance, index, room.part(start.add(it.2)))
        })
    }

    pub unsafe fn t_event_get_timestamp(&self, instance: Handle) -> Outcome<i64> {
        // SAFETY: see the module.
        unsafe { event(instance) }.map(Event::timestamp)
    }

    pub unsafe fn t_event_get_source(&self, instance: Handle) -> Outcome<c_int> {
        // SAFETY: see the module.
        unsafe { event(instance) }.map(|_| 0)
    }
}
