//! The settings that choose among protocols and algorithms. None changes what a program computes,
//! apart from the rounding of a floating-point reduction.
//!
//! Native ranks read `MOC_<NAME>` from their environment. All ranks of a job must agree on the values
//! of the table's first part, so there a job with SPEs has the defaults, which an SPE's kernel holds
//! as constants.

/// One row of the table.
pub struct Tunable {
    /// In lower case, without `MOC_`.
    pub name: &'static str,
    pub default: usize,
    pub meaning: &'static str,
    /// Whether all the ranks of a job must have the same value.
    pub is_agreed: bool,
    pub field: fn(&mut Tunables) -> &mut usize,
}

macro_rules! tunables {
    (
        $(is_agreed = $is_agreed:literal {
            $($(#[doc = $meaning:literal])+ $name:ident = $default:expr;)*
        })*
    ) => {
        /// A value for each setting. A switch is on unless it is zero.
        #[derive(Clone, Copy, Debug)]
        pub struct Tunables {
            $($($(#[doc = $meaning])+ pub $name: usize,)*)*
        }

        impl Tunables {
            pub const DEFAULT: Self = Self { $($($name: $default,)*)* };

            pub const TABLE: &[Tunable] = &[$($(Tunable {
                name: stringify!($name),
                default: $default,
                meaning: concat!($($meaning),+).trim_ascii(),
                is_agreed: $is_agreed,
                field: |values| &mut values.$name,
            },)*)*];
        }
    };
}

tunables! {
    is_agreed = true {
        /// Whether two ranks that answer each other's shortest messages use one cache line for both
        /// directions.
        fastbox = 1;
        /// Whether two ranks may pipeline long payloads through buffers that go back and forth.
        pipeline_buffers = 1;
        /// The bytes up to which a reduction is short, so that its steps matter more than its
        /// traffic.
        short_reduction = 2048;
        /// The bytes of a long reduction that are combined at a time. They should fit a core's
        /// cache.
        reduction_segment = 512 * 1024;
        /// The same in a job with SPEs, where they take room in a local store.
        spe_reduction_segment = 4096;
        /// The bytes of a long broadcast that a rank passes on at a time.
        broadcast_segment = 256 * 1024;
        /// The most ranks that do an allgather or an alltoall of short blocks each with all the
        /// others. More take a logarithmic number of steps, and so use few channels.
        direct_exchange_ranks = 16;
        /// The bytes up to which those blocks are short.
        short_block = 256;
        /// With more ranks than cores: the most ranks that do a barrier or a short allreduce in one
        /// step, each with all the others. More meet at the first rank.
        one_step_ranks = 4;
    }
    is_agreed = false {
        /// Whether a short send goes straight into its queue, and a receive takes its message
        /// straight from there, without a request.
        fast_path = 1;
        /// Whether a long payload may be copied from process to process by the kernel. If not, it
        /// is pipelined through shared memory.
        single_copy = 1;
        /// Whether a sender that is waiting anyway does half of a single copy.
        cooperative_copy = 1;
        /// Whether `MPI_Alloc_mem` gives blocks of 32 KiB to 4 GiB that other ranks can map.
        mapped_memory = 1;
        /// Whether a payload of up to 128 KiB may travel in a shared buffer that its receiver then
        /// sends back.
        bounce_buffers = 1;
        /// The bytes from which half of a single copy takes longer than a second system call, and
        /// so is left to the sender.
        cooperative_copy_from = 16 * 1024;
        /// The bytes from which a sender that sleeps is woken for that.
        cooperative_wake_from = 1024 * 1024;
        /// The bytes from which a collective's block would leave the caches before it was read, and
        /// so may be copied past them.
        uncached_copy_from = 4 * 1024 * 1024;
        /// How often a waiting rank polls before it starts to yield its core. A poll takes some
        /// tens of nanoseconds.
        spin_count = 1000;
        /// How often it then yields before it sleeps. A yield takes some hundreds of nanoseconds,
        /// and waking from sleep some tens of microseconds.
        yield_count = 2000;
        /// The same with more ranks than cores, when a rank does not spin at all.
        oversubscribed_yield_count = 200;
        /// The bytes up to which a payload from another host is awaited by yielding, since waking
        /// would add a tenth to its time. A rank sleeps at once for a longer one.
        short_get = 128 * 1024;
        /// How often a rank yields for such a payload before it sleeps.
        short_get_yield_count = 500;
        /// The microseconds for which a thread that keeps calling may keep the library's lock, for
        /// each other thread that wants it.
        thread_slice = 500;
    }
}
