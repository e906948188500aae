//! The tree of a collective on several hosts, which has one edge into each host but the root's.
//!
//! Each host has a *head*: the root on its own host, and elsewhere the first member. The heads form
//! a binomial tree, and each is the root of a binomial tree of its host's members.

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
    const MOST_CHILDREN: usize = 22;

    /// The place of member `me`, where member *i* runs on `hosts[i]`. `None` if all members share
    /// a host or no two do, since the usual algorithms are as good then.
    pub fn across(hosts: &[u32], me: u32, root: u32) -> Option<Self> {
        let size = hosts.len() as u32;
        let host = |member: u32| hosts[member as usize];
        let members = (root..size).chain(0..root);
        let mut is_headed = alloc::vec![false; *hosts.iter().max()? as usize + 1];
        let heads: Vec<_> = (members.clone())
            .filter(|&it| !core::mem::replace(&mut is_headed[host(it) as usize], true))
            .collect();
        if heads.len() == 1 || heads.len() == hosts.len() {
            return None;
        }
        let mut tree = Self {
            parent: me,
            count: 0,
            children: [0; _],
        };
        let neighbours: Vec<_> = members.filter(|&it| host(it) == host(me)).collect();
        tree.join(&neighbours, me);
        tree.join(&heads, me);
        Some(tree)
    }

    /// Adds the edges that `me` has in the binomial tree of `members`, if it is one of them.
    fn join(&mut self, members: &[u32], me: u32) {
        let Some(place) = members.iter().position(|&it| it == me) else {
            return;
        };
        let levels = (place | members.len().next_power_of_two()).trailing_zeros();
        if place != 0 {
            self.parent = members[place - (1 << levels)];
        }
        for &child in (0..levels).filter_map(|level| members.get(place + (1 << level))) {
            self.children[self.count as usize] = child;
            self.count += 1;
        }
    }

    /// Nearest first: those on the member's own host, and then the heads of others.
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
                    for &child in Tree::across(hosts, member, root).unwrap().children() {
                        assert_eq!(Tree::across(hosts, child, root).unwrap().parent, member);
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
    fn one_host_or_one_member_on_each_needs_no_tree() {
        assert_eq!(Tree::across(&[1, 1, 1], 0, 0), None);
        assert_eq!(Tree::across(&[0, 1, 2], 0, 0), None);
    }
}
