//! How a job uses each field, which says what it may run beside.

use std::collections::BTreeMap;

use bsm_content::FieldId;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Use {
    pub reads: bool,
    /// From the world, so that it misses what its sweep has written.
    pub reads_stored: bool,
    /// On rows other than the lane's own.
    pub reads_others: bool,
    /// On the lane's own row.
    pub writes: bool,
    /// Adds to it on rows that other lanes may reach too.
    pub shares: bool,
    /// The order of those additions matters.
    pub in_order: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Uses(pub BTreeMap<FieldId, Use>);

/// Where a later job may go, given the jobs of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    /// Before it too.
    None,
    /// In it, or after it.
    InOrAfter,
    After,
}

impl Use {
    fn dependence_of(self, later: Self) -> Dependence {
        let changes = |it: Self| it.writes || it.shares;
        let only_adds = |it: Self| !(it.reads || it.writes || it.in_order);
        let unseen_write = self.writes && (later.reads_stored || later.shares);
        let unseen_addition = self.shares && (self.in_order || !only_adds(later));
        if unseen_write || unseen_addition {
            Dependence::After
        } else if changes(self) || changes(later) {
            Dependence::InOrAfter
        } else {
            Dependence::None
        }
    }
}

impl Uses {
    pub fn of(&mut self, field: FieldId) -> &mut Use {
        self.0.entry(field).or_default()
    }

    pub fn dependence_of(&self, later: &Self) -> Dependence {
        let both = later.0.iter().filter_map(|(field, later)| Some(self.0.get(field)?.dependence_of(*later)));
        both.max().unwrap_or(Dependence::None)
    }

    pub fn include(&mut self, other: &Self) {
        for (&field, other) in &other.0 {
            let own = self.of(field);
            own.reads |= other.reads;
            own.reads_stored |= other.reads_stored;
            own.reads_others |= other.reads_others;
            own.writes |= other.writes;
            own.shares |= other.shares;
            own.in_order |= other.in_order;
        }
    }
}
