//! The trees that collectives follow.
//!
//! On one host a tree is binomial. On several, it has one edge into each host but the root's. Each
//! host has a *leader*: the root on its own host, and elsewhere the first member. The leaders form a
//! binomial tree, and each is the root of a binomial tree of its host's members. SPEs come last in
//! both, so that no value passes through an SPE's narrower types between two native ranks.

use alloc::vec::Vec;

/// One member's place in a tree. An SPE gets it from its host, as words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Tree {
    /// The member's own number, if it is the root.
    pub parent: u32,
    count: u32,
    children: [u32; Self::MOST_CHILDREN],
}

impl Tree {
    /// Two binomial trees of 1024 members.
    pub const MOST_CHILDREN: usize = 22;

    /// The place of member `me`, where member *i* runs on `hosts[i]`. `None` if all members are of one
    /// kind, and all share a host or no two do, since the usual algorithms are as good then.
    pub fn across(hosts: &[u32], is_spe: impl Fn(u32) -> bool, me: u32, root: u32) -> Option<Self> {
        let size = hosts.len() as u32;
        let host = |member: u32| hosts[member as usize];
        let mut members: Vec<_> = (root..size).chain(0..root).collect();
        members[1..].sort_by_key(|&it| is_spe(it));
        let members = members.iter().copied();
        let mut has_leader = alloc::vec![false; *hosts.iter().max()? as usize + 1];
        let leaders: Vec<_> = (members.clone())
            .filter(|&it| !core::mem::replace(&mut has_leader[host(it) as usize], true))
            .collect();
        let is_of_one_kind = (0..size).all(|it| is_spe(it) == is_spe(root));
        if is_of_one_kind && [1, hosts.len()].contains(&leaders.len()) {
            return None;
        }
        let mut tree = Self::alone(me);
        let neighbours: Vec<_> = members.filter(|&it| host(it) == host(me)).collect();
        for members in [neighbours, leaders] {
            if let Some(place) = members.iter().position(|&it| it == me) {
                tree.join(members.len() as u32, place as u32, |place| {
                    members[place as usize]
                });
            }
        }
        Some(tree)
    }

    /// The place of member `me` in the binomial tree of `size` members. With root 0, each subtree is
    /// a run of consecutive members, and a member's children follow it in order.
    #[cfg_attr(not(spu), inline(always))]
    pub fn binomial(size: u32, me: u32, root: u32) -> Self {
        let round = |place: u32| place.checked_sub(size).unwrap_or(place);
        let mut tree = Self::alone(me);
        tree.join(size, round(me + size - root), |place| round(root + place));
        tree
    }

    /// The same in a binary tree.
    pub fn binary(size: u32, me: u32, root: u32) -> Self {
        let (mut tree, place) = (Self::alone(me), (me + size - root) % size);
        if place != 0 {
            tree.parent = (root + (place - 1) / 2) % size;
        }
        (2 * place + 1..size)
            .take(2)
            .for_each(|child| tree.adopt((root + child) % size));
        tree
    }

    /// The same where all are the root's children. There may be [`Self::MOST_CHILDREN`].
    pub fn flat(size: u32, me: u32, root: u32) -> Self {
        let mut tree = Self::alone(root);
        if me == root {
            (0..size)
                .rev()
                .filter(|&it| it != root)
                .for_each(|child| tree.adopt(child));
        }
        tree
    }

    #[inline(always)]
    fn adopt(&mut self, child: u32) {
        self.children[self.count as usize] = child;
        self.count += 1;
    }

    #[inline(always)]
    fn alone(me: u32) -> Self {
        Self {
            parent: me,
            count: 0,
            children: [0; _],
        }
    }

    /// Adds the edges of one place in a binomial tree of `size` places, whose root is place 0.
    #[inline(always)]
    fn join(&mut self, size: u32, place: u32, member: impl Fn(u32) -> u32) {
        let mut distance = 1;
        while place & distance == 0 && place + distance < size {
            self.adopt(member(place + distance));
            distance *= 2;
        }
        if place != 0 {
            self.parent = member(place & (place - 1));
        }
    }

    /// Nearest first: those on the member's own host, and then the leaders of others.
    #[inline(always)]
    pub fn children(&self) -> &[u32] {
        &self.children[..(self.count as usize).min(Self::MOST_CHILDREN)]
    }

    pub fn to_words(&self) -> impl Iterator<Item = u32> {
        [self.parent, self.count].into_iter().chain(self.children)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_is_reached_and_every_other_host_entered_once() {
        let layouts: [&[u32]; 3] = [
            &[0, 0, 0, 1, 1],
            &[2, 0, 2, 5, 0, 5, 2],
            &[3, 1, 1, 2, 4, 0],
        ];
        for hosts in layouts {
            for root in 0..hosts.len() as u32 {
                let (mut reached, mut entered) = (alloc::vec![root], Vec::new());
                for index in 0..hosts.len() {
                    let member = reached[index];
                    for &child in Tree::across(hosts, |_| false, member, root)
                        .unwrap()
                        .children()
                    {
                        assert_eq!(
                            Tree::across(hosts, |_| false, child, root).unwrap().parent,
                            member
                        );
                        reached.push(child);
                        let host = hosts[child as usize];
                        entered.extend((host != hosts[member as usize]).then_some(host));
                    }
                }
                assert_eq!(reached.len(), hosts.len());
                let mut others = hosts.to_vec();
                others.retain(|&host| host != hosts[root as usize]);
                others.sort_unstable();
                others.dedup();
                entered.sort_unstable();
                assert_eq!(entered, others);
            }
        }
    }

    #[test]
    fn no_spe_lies_between_two_native_ranks() {
        for hosts in [[0, 0, 1, 1, 2, 2], [0, 1, 2, 3, 4, 5], [0; 6]] {
            for (spes, root) in (1..63).flat_map(|spes| (0..6).map(move |root| (spes, root))) {
                let is_spe = |member: u32| spes >> member & 1 != 0;
                for native in (0..6).filter(|&it| !is_spe(it)) {
                    let parent = Tree::across(&hosts, is_spe, native, root).unwrap().parent;
                    assert!(parent == root || !is_spe(parent));
                }
            }
        }
    }

    #[test]
    fn one_host_or_one_member_on_each_needs_no_tree() {
        assert_eq!(Tree::across(&[1, 1, 1], |_| false, 0, 0), None);
        assert_eq!(Tree::across(&[0, 1, 2], |_| false, 0, 0), None);
    }
}
