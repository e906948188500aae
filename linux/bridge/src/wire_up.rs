//! Wire-up: the bridges learn each other's names, and check that they mean the same job.

use std::ffi::CStr;
use std::hash::{DefaultHasher, Hash, Hasher};

use moc_launch::JobPlan;
use moc_runtime::fabric::Fabric;
use moc_runtime::types::Element;
use moc_shm::native::HostFabric;

use crate::network::Network;
use crate::{FIRST, say};

const NAME_BYTES: usize = 64;
/// The two digests of a host whose launcher has refused the job, and has said why.
const REFUSAL: [u8; 16] = [0; 16];

/// The hosts' names, if the job can start. If not, some host has said why.
pub fn run(network: &mut impl Network, plan: Option<&JobPlan>) -> Option<Vec<String>> {
    let mut own = [0; REFUSAL.len() + NAME_BYTES];
    let (digests, name) = own.split_at_mut(REFUSAL.len());
    if let Some(plan) = plan {
        let job = (&plan.placement, plan.is_observed());
        digests.copy_from_slice([digest(build()), digest(job)].as_flattened());
    }
    // SAFETY: it writes no more than that length, which leaves a zero at the end.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), NAME_BYTES - 1) };

    let all = network.gather(&own);
    let (digests, names): (Vec<_>, Vec<_>) = (all.chunks(own.len()))
        .map(|entry| entry.split_at(REFUSAL.len()))
        .map(|(digests, name)| {
            (
                digests,
                CStr::from_bytes_until_nul(name).unwrap_or_default(),
            )
        })
        .map(|(digests, name)| (digests, name.to_string_lossy().into_owned()))
        .unzip();
    let Some(odd) = digests
        .iter()
        .position(|&it| it != digests[0] || it == REFUSAL)
    else {
        return Some(names);
    };
    let (first, other) = (&names[0], &names[odd]);
    match digests.iter().position(|&it| it == REFUSAL) {
        _ if network.host() != FIRST => {}
        Some(_) if digests.iter().all(|&it| it == REFUSAL) => {}
        Some(host) => say(format_args!("host {} cannot run the job", names[host])),
        None if digests[0][..8] != digests[odd][..8] => say(format_args!(
            "hosts {first} and {other} differ in their version of MOC or their kind of processor"
        )),
        None => say(format_args!(
            "hosts {first} and {other} disagree about the job; \
             each needs the same command line and the same programs"
        )),
    }
    None
}

/// All that the bytes of a record depend on.
fn build() -> impl Hash {
    let sizes: Vec<_> = Element::ALL.iter().map(|element| element.size()).collect();
    let geometry = format!("{:?}", <HostFabric as Fabric>::GEOMETRY);
    let processor = (std::env::consts::ARCH, cfg!(target_endian = "big"));
    (env!("CARGO_PKG_VERSION"), processor, sizes, geometry)
}

fn digest(value: impl Hash) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    (hasher.finish() | 1).to_le_bytes()
}
