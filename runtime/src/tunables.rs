//! The settings that choose among protocols and algorithms. None changes what a program computes,
//! apart from the rounding of a floating-point reduction.
//!
//! All ranks of a job must have the same values. Native ranks read `MOC_<NAME>` from their
//! environment. A job with SPEs has the defaults, which an SPE's kernel holds as constants.

/// One row of the table.
pub struct Tunable {
    /// In lower case, without `MOC_`.
    pub name: &'static str,
    pub default: usize,
    pub meaning: &'static str,
    pub field: fn(&mut Tunables) -> &mut usize,
}

macro_rules! tunables {
    ($($(#[doc = $meaning:literal])+ $name:ident = $default:expr;)*) => {
        /// A value for each setting. A switch is on unless it is zero.
        #[derive(Clone, Copy, Debug)]
        pub struct Tunables {
            $($(#[doc = $meaning])+ pub $name: usize,)*
        }

        impl Tunables {
            pub const DEFAULT: Self = Self { $($name: $default),* };

            pub const TABLE: &[Tunable] = &[$(Tunable {
                name: stringify!($name),
                default: $default,
                meaning: concat!($($meaning),+).trim_ascii(),
                field: |values| &mut values.$name,
            }),*];
        }
    };
}

tunables! {
    /// Whether a short send goes straight into its queue, and a receive takes its message straight
    /// from there, without a request.
    fast_path = 1;
    /// Whether two ranks that answer each other's shortest messages use one cache line for both
    /// directions.
    fastbox = 1;
    /// Whether a long payload may be copied from process to process by the kernel. If not, it is
    /// pipelined through shared memory.
    single_copy = 1;
    /// Whether a sender that is waiting anyway does half of a single copy.
    cooperative_copy = 1;
    /// Whether a payload of up to 128 KiB may travel in a shared buffer that its receiver then
    /// sends back.
    bounce_buffers = 1;
    /// The bytes beyond which two ranks exchange a collective's data through staging buffers.
    staging_beyond = 4096;
    /// The bytes up to which a reduction is short, so that its steps matter more than its traffic.
    short_reduction = 2048;
    /// The bytes of a long reduction that are combined at a time. They should fit a core's cache.
    reduction_segment = 512 * 1024;
    /// The same in a job with SPEs, where they take room in a local store.
    spe_reduction_segment = 4096;
    /// The most ranks that do an allgather or an alltoall of short blocks each with all the others.
    /// More take a logarithmic number of steps, and so use few channels.
    direct_exchange_ranks = 16;
    /// The bytes up to which those blocks are short.
    short_block = 256;
    /// With more ranks than cores: the most ranks that do a barrier or a short allreduce in one
    /// step, each with all the others. More meet at the first rank.
    one_step_ranks = 16;
}
