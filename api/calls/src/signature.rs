//! What the ranks of a collective must agree on, in the 20 bits that its messages carry.

use core::fmt;

use crate::abi;

macro_rules! collectives {
    ($($name:ident $($rooted:literal)?),* $(,)?) => {
        /// A collective, in any of its forms. SPE executables hold these numbers, so new ones go at the end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Collective { $($name),* }

        /// Each one's name, and whether it has a root.
        const COLLECTIVES: &[(&str, bool)] = &[$((stringify!($name), false $(|| $rooted)?)),*];
    };
}

collectives! {
    Finalize, Barrier, Bcast true, Reduce true, Allreduce, Gather true, Gatherv true,
    Scatter true, Scatterv true, Allgather, Allgatherv, Alltoall, Alltoallv, Alltoallw,
    ReduceScatter, ReduceScatterBlock, Scan, Exscan, NeighborAllgather, NeighborAllgatherv,
    NeighborAlltoall, NeighborAlltoallv, NeighborAlltoallw, CommDup, CommIdup, CommSplit,
    CommSplitType, CommCreate, CommDisconnect, IntercommCreate, IntercommMerge, CartCreate, CartSub,
    GraphCreate, DistGraphCreate, DistGraphCreateAdjacent, WinCreate, WinAllocate, WinAllocateShared,
    WinCreateDynamic, WinFence, WinFree, FileOpen, FileClose, FileSetSize, FilePreallocate,
    FileSetAtomicity, FileSetView, FileSeekShared, FileWriteAll, FileReadOrdered, FileWriteOrdered,
    CommSpawn, CommAccept, CommConnect,
}

/// From the top: five bits for the call, five for the operator and ten for the root. The calls
/// from the 32nd on have no operator, and their numbers go on in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature(pub u32);

impl Signature {
    const USER_OPERATOR: usize = 31;
    const LAST_CALL: u32 = 31;

    /// `operator` is a handle, and is `MPI_OP_NULL` in a call that has none.
    #[inline]
    pub const fn new(call: Collective, root: u32, operator: usize) -> Self {
        let operator = match operator.wrapping_sub(abi::MPI_OP_NULL) {
            predefined @ ..Self::USER_OPERATOR => predefined,
            _ => Self::USER_OPERATOR,
        };
        let (call, operator) = match (call as u32).checked_sub(Self::LAST_CALL) {
            Some(beyond) => (Self::LAST_CALL, beyond),
            None => (call as u32, operator as u32),
        };
        Self(call << 15 | operator << 10 | root & 0x3ff)
    }
}

/// As in `MPI_Reduce(op=MPI_SUM, root=2)`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (call, operator) = match (self.0 >> 15, self.0 >> 10 & 31) {
            (Self::LAST_CALL, beyond) => (Self::LAST_CALL + beyond, 0),
            fields => fields,
        };
        let Some(&(name, is_rooted)) = COLLECTIVES.get(call as usize) else {
            return f.write_str("a collective");
        };
        f.write_str("MPI")?;
        for (place, letter) in name.char_indices() {
            match letter.is_ascii_uppercase() {
                true if place > 0 => write!(f, "_{}", letter.to_ascii_lowercase())?,
                true => write!(f, "_{letter}")?,
                false => write!(f, "{letter}")?,
            }
        }
        let (operator, root) = (operator as usize, self.0 & 0x3ff);
        let operator = (operator != 0).then(|| {
            abi::OP
                .name_of(abi::MPI_OP_NULL + operator)
                .unwrap_or("user-defined")
        });
        match (operator, is_rooted) {
            (Some(operator), true) => write!(f, "(op={operator}, root={root})"),
            (Some(operator), false) => write!(f, "(op={operator})"),
            (None, true) => write!(f, "(root={root})"),
            (None, false) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn a_signature_reads_like_its_call() {
        let worded = |call, root, operator| Signature::new(call, root, operator).to_string();
        assert_eq!(
            worded(Collective::Barrier, 0, abi::MPI_OP_NULL),
            "MPI_Barrier"
        );
        assert_eq!(
            worded(Collective::Reduce, 1023, abi::MPI_MAXLOC),
            "MPI_Reduce(op=MPI_MAXLOC, root=1023)"
        );
        assert_eq!(
            worded(Collective::ReduceScatterBlock, 0, 0x5000),
            "MPI_Reduce_scatter_block(op=user-defined)"
        );
        assert_eq!(
            worded(Collective::DistGraphCreate, 0, abi::MPI_OP_NULL),
            "MPI_Dist_graph_create"
        );
    }
}
