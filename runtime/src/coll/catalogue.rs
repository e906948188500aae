//! The collectives, and for each the table that chooses its algorithm. The first row that applies is
//! taken; [`conditions`](super::conditions) has what the rows ask.

use super::operands::Reduction;
use super::steps::Outcome;
use super::{Blocks, Collective, Op, Root, Round, Steps};
use crate::datatype::Buffer;
use crate::wire::INLINE_BYTES;

/// Declares each collective with its arguments, which its table sees by their names.
macro_rules! catalogue {
    ($round:ident; $($(#[$doc:meta])* $name:ident $(<$life:lifetime> { $($field:ident: $type:ty),* })? => $table:block)*) => {$(
        catalogue!(@declare $(#[$doc])* $name $(<$life> { $($field: $type),* })?);

        impl $(<$life>)? Collective for $name $(<$life>)? {
            #[inline(always)]
            fn take_steps<S: Steps>(self, $round: &mut Round<S>) -> Outcome {
                $(let Self { $($field),* } = self;)?
                $table;
                Ok(())
            }
        }
    )*};
    (@declare $(#[$doc:meta])* $name:ident) => { $(#[$doc])* pub struct $name; };
    (@declare $(#[$doc:meta])* $name:ident<$life:lifetime> { $($field:ident: $type:ty),* }) => {
        $(#[$doc])* #[cfg_attr(spu, repr(align(16)))] pub struct $name<$life> { $(pub $field: $type),* }
    };
}

catalogue! { it;
    Barrier => {
        match () {
            _ if it.team.is_inter() => it.linear_barrier(),
            _ if let Some(tree) = it.tree_across_hosts(0) => it.tree_barrier(&tree),
            _ if it.meets_in_one_step() => it.linear_barrier(),
            _ if it.is_oversubscribed() => it.flat_barrier(),
            _ => it.dissemination_barrier(),
        }
    }

    /// The barrier of `MPI_Finalize`. Every program on an SPE links it, so there it has one algorithm.
    FinalBarrier => {
        match () {
            _ if it.is_oversubscribed() => it.flat_barrier(),
            _ => it.dissemination_barrier(),
        }
    }

    /// Shows a rank whether its neighbours have another signature.
    SignatureCheck => {
        match () {
            _ if it.team.is_inter() => it.linear_barrier(),
            _ => it.dissemination_barrier(),
        }
    }

    Broadcast<'a> { buffer: &'a Buffer, root: Root } => {
        let view = buffer.view();
        match root {
            Root::Me | Root::Neighbour => it.inter_broadcast(view, root),
            _ if it.team.is_inter() => it.inter_broadcast(view, root),
            Root::Member(root) if it.should_segment(view.bytes()) => it.segmented_broadcast(view, root)?,
            Root::Member(root) => it.tree_broadcast(&it.broadcast_tree(root), view),
        }
    }

    /// Here and below, a block or a room that is `None` is in place, or is not this rank's business.
    Gather<'a> { block: Option<&'a Buffer>, rooms: Blocks<'a>, root: Root } => {
        it.linear_gather(block.map(Buffer::view), &rooms, root)
    }

    Scatter<'a> { blocks: Blocks<'a>, room: Option<&'a Buffer>, root: Root } => {
        it.linear_scatter(&blocks, room.map(Buffer::view), root)
    }

    Allgather<'a> { block: Option<&'a Buffer>, rooms: Blocks<'a> } => {
        let block = block.map_or_else(|| rooms.of(it.team.me), Buffer::view);
        let blocks = Blocks::repeated(block);
        let bytes = rooms.common_bytes(&blocks);
        match () {
            _ if it.team.is_inter() => it.linear_alltoall(&blocks, &rooms),
            _ if let Some(hosts) = it.hosts() => it.two_level_allgather(&hosts, block, &rooms),
            _ if it.should_forward(bytes) || bytes.is_some() && it.is_cell() => it.bruck_allgather(block, &rooms)?,
            _ => it.linear_alltoall(&blocks, &rooms),
        }
    }

    Alltoall<'a> { blocks: Option<Blocks<'a>>, rooms: Blocks<'a> } => {
        let (is_in_place, blocks) = (blocks.is_none(), blocks.as_ref().unwrap_or(&rooms));
        let bytes = rooms.common_bytes(blocks).filter(|_| it.has_one_host());
        match () {
            _ if it.team.is_inter() => it.linear_alltoall(blocks, &rooms),
            _ if it.should_forward(bytes) => it.bruck_alltoall(blocks, &rooms)?,
            _ if is_in_place => it.pairwise_alltoall_in_place(&rooms)?,
            _ => it.linear_alltoall(blocks, &rooms),
        }
    }

    /// A neighbour that is `None` is `MPI_PROC_NULL`. In a grid they come in pairs, one for each axis.
    NeighborAlltoall<'a> {
        blocks: Blocks<'a>, destinations: &'a [Option<u32>], rooms: Blocks<'a>, sources: &'a [Option<u32>], is_grid: bool
    } => {
        it.linear_with_neighbours((&blocks, destinations), (&rooms, sources), is_grid)
    }

    /// Here and below, the operand and the result may be one buffer. One that does not matter may be any.
    Reduce<'a> { operand: &'a Buffer, result: &'a Buffer, op: Op<'a>, root: Root } => {
        let whole = Reduction::new(operand, result, op);
        match (root, op) {
            (Root::Me | Root::Neighbour, _) => it.inter_reduce(whole, root)?,
            _ if it.team.is_inter() => it.inter_reduce(whole, root)?,
            (Root::Member(root), Op::Predefined(_)) => it.tree_reduce(&it.best_tree(root), whole)?,
            (Root::Member(root), _) if let Some(runs) = it.runs() => it.two_level_reduce(&runs, whole, root)?,
            (Root::Member(root), _) => it.tree_reduce_in_order(whole, root)?,
        }
    }

    Allreduce<'a> { operand: &'a Buffer, result: &'a Buffer, op: Op<'a> } => {
        let whole = Reduction::new(operand, result, op);
        match it.divisible_bytes(&whole) {
            _ if it.team.is_inter() => it.inter_allreduce(whole)?,
            _ if !op.is_predefined() && let Some(runs) = it.runs() => it.two_level_allreduce(&runs, whole)?,
            _ if let Some(tree) = it.tree_for_one_result(op) => it.tree_allreduce(&tree, whole)?,
            // The rest combine the same operands in the same order, and so give the same bits.
            Some(..=INLINE_BYTES) if it.meets_in_one_step() => it.one_step_allreduce(whole)?,
            _ if it.is_long(&whole) => it.halving_allreduce(whole)?,
            Some(_) if it.is_oversubscribed() => it.flat_allreduce(whole)?,
            _ => it.doubling_allreduce(whole)?,
        }
    }

    /// Between two groups, the blocks are those of this rank's own group and follow each other.
    ReduceScatter<'a> { blocks: Blocks<'a>, result: &'a Buffer, op: Op<'a> } => {
        let result = result.typed_view();
        match () {
            _ if it.team.is_inter() => it.inter_reduce_scatter(&blocks, result, op)?,
            _ if let Some(runs) = it.runs() => it.two_level_reduce_scatter(&runs, &blocks, (result, op))?,
            _ => it.linear_reduce_scatter(&blocks, result, op)?,
        }
    }

    /// An exclusive scan leaves out the rank's own operand, and gives rank 0 nothing.
    Scan<'a> { operand: &'a Buffer, result: &'a Buffer, op: Op<'a>, is_exclusive: bool } => {
        let whole = Reduction::new(operand, result, op);
        match () {
            _ if let Some(runs) = it.runs() => it.two_level_scan(&runs, whole, is_exclusive)?,
            _ if it.should_chain(&whole) => it.chain_scan(whole, is_exclusive)?,
            _ => _ = it.doubling_scan(whole, is_exclusive)?,
        }
    }
}
