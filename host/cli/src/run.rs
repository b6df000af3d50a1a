//! `bsm run`.

use std::num::NonZeroUsize;
use std::time::Instant;

use clap::Args;

use crate::ending::Prints;
use crate::game::BuiltGameArgs;
use crate::output::{Outcome, Output, wrong_usage};
use crate::play_through::{ENDLESS, PlayThrough};
use crate::profile;
use crate::saved::Keeping;
use crate::watch::{Live, Sources, Watching, until_it_works};

#[derive(Args)]
#[command(
    after_help = "Without --steps or --until, it runs for one game year, or with --watch until it is stopped."
)]
pub struct Run {
    #[command(flatten)]
    game: BuiltGameArgs,
    #[command(flatten)]
    play_through: PlayThrough,
    #[command(flatten)]
    keeping: Keeping,
    #[command(flatten)]
    prints: Prints,
    #[command(flatten)]
    watching: Watching,
    /// Use at most this many threads. No result depends on it
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show the time of each mod, script and system, and why an effect ran row by row
    #[arg(long, conflicts_with = "watch")]
    profile: bool,
}

impl Run {
    pub fn run(self, output: Output) -> Outcome {
        if let Some(threads) = self.threads {
            let most = threads.min(std::thread::available_parallelism()?);
            rayon::ThreadPoolBuilder::new().num_threads(most.get()).build_global()?;
        }
        if self.watching.watch {
            return self.watch(output);
        }
        let game = self.game.load()?;
        let ending = self.prints.compile(&game)?;
        let began = Instant::now();
        let mut simulation = self.play_through.begin(&game)?;
        if self.profile {
            simulation.start_profile();
        }
        let simulation = self.play_through.play(simulation, 1, &self.keeping)?;
        let (took, profile) = (began.elapsed(), self.profile.then(|| simulation.profile()));
        if let (Some(profile), false) = (&profile, output.json) {
            output.result(Default::default, profile::lines(profile, game.content()));
        }
        ending.show(
            output,
            &simulation,
            took,
            profile.map(|it| ("profile", profile::document(&it, game.content()))),
        )?;
        Ok(true)
    }

    fn watch(&self, output: Output) -> Outcome {
        let Self { game, prints, play_through: PlayThrough { course, beginning, .. }, .. } = self;
        if self.keeping.save.is_some() && !course.has_end() {
            return Err(wrong_usage("--save writes at the end, so with --watch it needs --steps or --until"));
        }
        let (mut watcher, began) = (game.watcher()?, Instant::now());
        let sources = Sources { game, prints, course, allow_loss: beginning.allow_loss, output };
        let simulation =
            self.play_through.begin(&until_it_works(&mut watcher, output, || sources.load())?)?;
        let (plan, keeper) = (course.plan(&simulation, ENDLESS)?, self.keeping.open(&simulation)?);
        let mut live = Live::new(simulation, sources, watcher, self.watching.speed);
        plan.follow(&mut live)?;
        keeper.finish(&live.simulation)?;
        let errors = [("errors", live.error_count().into())];
        prints.compile(live.simulation.game())?.show(output, &live.simulation, began.elapsed(), errors)?;
        Ok(true)
    }
}
