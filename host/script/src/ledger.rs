//! Who ran in this step, on which rows, and at what cost.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

use bsm_content::ir::Actor;
use bsm_core::Stream;
use bsm_world::Row;
use indexmap::{Equivalent, IndexMap};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::profile::Stopwatch;
use crate::{Cost, Spent, Unbatched};

/// An evaluation was stopped, and the reason is already noted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop;

/// What is left of `limits.step_work`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Meter {
    pub left: u64,
    pub exhausted: bool,
}

impl Meter {
    #[inline]
    pub fn charge(&mut self, units: u64) -> Result<(), Stop> {
        if let Some(left) = self.left.checked_sub(units) {
            self.left = left;
            return Ok(());
        }
        *self = Self { left: 0, exhausted: true };
        Err(Stop)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub meter: Meter,
    /// Draws come from streams of their own, which foretell nothing.
    pub hypothetical: bool,
    /// Runs while there is a profile.
    pub stopwatch: Stopwatch,
    accounts: IndexMap<Holder<Actor>, Account, FxBuildHasher>,
    /// The accounts with any work since the budget was opened.
    charged: Vec<usize>,
    /// The account that is being charged, and the meter when its turn began.
    current: Option<(usize, u64)>,
    step: u32,
    runs: FxHashMap<(u32, Row), u32>,
}

/// An actor as a key. Its place all but names it, and is quicker to hash than its name.
#[derive(Debug, PartialEq, Eq)]
struct Holder<A>(A);

impl<A: Borrow<Actor>> Hash for Holder<A> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.borrow().span.hash(state);
    }
}

impl Equivalent<Holder<Actor>> for Holder<&Actor> {
    #[inline]
    fn equivalent(&self, other: &Holder<Actor>) -> bool {
        *self.0 == other.0
    }
}

#[derive(Debug)]
struct Account {
    /// Over all steps.
    spent: Spent,
    /// With the seed that it was made from.
    stream: Option<(u64, Stream)>,
    /// Since the budget was opened.
    work: u64,
}

impl Ledger {
    /// Runs are counted by step, however many budgets are opened in one, as in a test.
    pub fn open(&mut self, budget: u64, step: u32) {
        self.charged.drain(..).for_each(|account| self.accounts[account].work = 0);
        (self.meter, self.current) = (Meter { left: budget, exhausted: false }, None);
        if std::mem::replace(&mut self.step, step) != step {
            // Clearing takes time with the capacity, so one busy step must not slow all that follow.
            let used = self.runs.len();
            self.runs.clear();
            self.runs.shrink_to(4 * used.max(256));
        }
    }

    /// Charges the work that follows to `actor`, and gives its account.
    pub fn turn_to(&mut self, actor: &Actor) -> usize {
        if let Some((account, _)) = self.current
            && self.accounts[account].spent.actor == *actor
        {
            return account;
        }
        self.settle();
        let account = self.accounts.get_index_of(&Holder(actor)).unwrap_or_else(|| self.open_account(actor));
        self.current = Some((account, self.meter.left));
        account
    }

    #[cold]
    fn open_account(&mut self, actor: &Actor) -> usize {
        let spent = Spent { actor: actor.clone(), cost: Cost::default(), unbatched: None };
        self.accounts.insert_full(Holder(actor.clone()), Account { spent, stream: None, work: 0 }).0
    }

    /// Ends the current turn, and says whose it was.
    pub fn settle(&mut self) -> Option<usize> {
        self.restart_stopwatch();
        let (account, before) = self.current.take()?;
        let (Account { spent, work, .. }, done) = (&mut self.accounts[account], before - self.meter.left);
        if *work == 0 && done > 0 {
            self.charged.push(account);
        }
        (*work, spent.cost.work) = (*work + done, spent.cost.work.saturating_add(done));
        Some(account)
    }

    /// Counts the time so far to the current turn.
    pub fn restart_stopwatch(&mut self) -> Stopwatch {
        match self.current {
            Some((account, _)) => self.stopwatch.lap(&mut self.accounts[account].spent.cost.time),
            None => self.stopwatch.lap(&mut Default::default()),
        }
        self.stopwatch
    }

    /// Counts a pass that the batch engine has timed itself, and has found to be within the budget.
    pub fn charge_batch(&mut self, actor: &Actor, cost: Cost) {
        self.stopwatch.lap(&mut Default::default());
        let account = self.turn_to(actor);
        self.meter.left -= cost.work;
        self.accounts[account].spent.cost += Cost { work: 0, ..cost };
    }

    #[inline]
    pub fn count_row(&mut self, account: usize) {
        self.accounts[account].spent.cost.rows += 1;
    }

    pub fn note_unbatched(&mut self, actor: &Actor, why: Unbatched) {
        if self.stopwatch.runs() {
            let account = self.turn_to(actor);
            self.accounts[account].spent.unbatched = Some(why);
        }
    }

    pub fn start_profile(&mut self, stopwatch: Stopwatch) {
        self.stopwatch = stopwatch;
        self.accounts.values_mut().for_each(|account| account.spent.cost = Cost::default());
    }

    pub fn profile(&self) -> impl Iterator<Item = &Spent> {
        self.accounts.values().map(|account| &account.spent).filter(|spent| !spent.cost.time.is_zero())
    }

    pub fn actor(&self, account: usize) -> &Actor {
        &self.accounts[account].spent.actor
    }

    /// Who did the most work since [`Self::open`], and how much. Among equals, the one that ran `last`.
    pub fn costliest(&self, last: Option<usize>) -> Option<(&Actor, u64)> {
        let accounts = self.accounts.values().enumerate();
        let (_, account) = accounts
            .max_by_key(|(index, account)| (account.work, Some(*index) == last, account.spent.actor.span))?;
        Some((&account.spent.actor, account.work))
    }

    /// How often the actor already ran on the row in this step.
    #[inline]
    pub fn runs(&self, account: usize, row: Row) -> u32 {
        self.runs.get(&(account as u32, row)).copied().unwrap_or(0)
    }

    /// The same, and counts one more.
    #[inline]
    pub fn count_run(&mut self, account: usize, row: Row) -> u32 {
        let runs = self.runs.entry((account as u32, row)).or_default();
        std::mem::replace(runs, runs.wrapping_add(1))
    }

    pub fn has_drawn(&self) -> bool {
        self.accounts.values().any(|account| account.stream.is_some())
    }

    pub fn stream(&mut self, account: usize, seed: u64) -> Stream {
        let account = &mut self.accounts[account];
        match account.stream {
            Some((made_from, stream)) if made_from == seed => stream,
            _ => account.stream.insert((seed, stream(seed, &account.spent.actor, self.hypothetical))).1,
        }
    }
}

/// The first eight bytes of BLAKE3 over the seed, the context, and the actor's kind and key.
fn stream(seed: u64, actor: &Actor, hypothetical: bool) -> Stream {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes()).update(&[hypothetical.into()]);
    hasher.update(actor.kind.name().as_bytes()).update(&[0]).update(actor.key.as_bytes());
    let mut key = [0; 8];
    hasher.finalize_xof().fill(&mut key);
    Stream(u64::from_le_bytes(key))
}
