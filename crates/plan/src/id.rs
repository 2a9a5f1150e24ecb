//! What tells a node of a plan from another that is written alike.

/// Drawn at random when a node is made, and kept by its copies. It is also the seed of a call such as `rand()`.
///
/// All ids compare as equal, so that plans are equal where they say the same.
#[derive(Debug, Clone, Copy, Eq)]
pub struct PlanId(pub u64);

impl PlanId {
    pub fn fresh() -> Self {
        // From the operating system, because a generator in memory would repeat itself in a forked process.
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self(high ^ low)
    }
}

impl PartialEq for PlanId {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
