//! The flags that say what to load, and how to run it.

use std::path::{Path, PathBuf};

use bsm::content::mods_in;
use bsm::{Game, Loader, Report, Watcher};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum, value_parser};

#[derive(Args)]
pub struct GameArgs {
    /// The game's folder or zip; or the folder of a mod, to load it on its game
    #[arg(default_value = ".")]
    pub game: PathBuf,
    #[command(flatten)]
    pub mods: ModArgs,
}

impl GameArgs {
    pub fn load(&self) -> Result<Game, Report> {
        Game::load(&self.loader()?)
    }

    pub fn loader(&self) -> Result<Loader, Report> {
        self.mods.loader(&self.game)
    }
}

/// The same for the commands that can build first.
#[derive(Args)]
pub struct BuiltGameArgs {
    #[command(flatten)]
    given: GameArgs,
    /// First build the game and each mod that is a Cargo crate. That runs their code, so trust them
    #[arg(long)]
    build: bool,
}

impl BuiltGameArgs {
    pub fn load(&self) -> anyhow::Result<Game> {
        let loader = self.given.loader()?;
        if self.build {
            crate::build::crates_among(loader.paths())?;
        }
        Ok(Game::load(&loader)?)
    }

    pub fn watcher(&self) -> anyhow::Result<Watcher> {
        self.given.mods.watcher(&self.given.game)
    }
}

/// `--mod` and `--mods`, which keep their order among each other.
#[derive(Default)]
pub struct ModArgs(Vec<ModArg>);

enum ModArg {
    One(PathBuf),
    AllIn(PathBuf),
}

impl ModArgs {
    /// It sees a mod that is put into a `--mods` folder too.
    pub fn watcher(&self, game: &Path) -> anyhow::Result<Watcher> {
        let (own, mods) = (Loader::around(game)?, self.0.iter());
        let mods = mods.map(|(ModArg::One(path) | ModArg::AllIn(path))| path.as_path());
        Ok(Watcher::new(own.paths().chain(mods))?.following(game))
    }

    pub fn loader(&self, game: impl AsRef<Path>) -> Result<Loader, Report> {
        self.0.iter().try_fold(Loader::around(game.as_ref())?, |loader, arg| match arg {
            ModArg::One(path) => Ok(loader.with_mods([path])),
            ModArg::AllIn(folder) => Ok(loader.with_mods(mods_in(folder)?)),
        })
    }
}

impl Args for ModArgs {
    fn augment_args(command: Command) -> Command {
        let paths =
            |name| Arg::new(name).long(name).action(ArgAction::Append).value_parser(value_parser!(PathBuf));
        command
            .arg(paths("mod").value_name("PATH").help("Load a mod's folder or zip; repeatable, in order"))
            .arg(
                paths("mods")
                    .value_name("DIR")
                    .help("Load every mod in a folder, in byte order of their names"),
            )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ModArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name, kind: fn(PathBuf) -> ModArg| {
            let paths = matches.get_many::<PathBuf>(name).into_iter().flatten().cloned();
            matches.indices_of(name).into_iter().flatten().zip(paths.map(kind))
        };
        let mut given: Vec<_> = placed("mod", ModArg::One).chain(placed("mods", ModArg::AllIn)).collect();
        given.sort_by_key(|&(position, _)| position);
        Ok(Self(given.into_iter().map(|(_, arg)| arg).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Engine {
    /// 1,024 rows at a time, with this processor's widest vector instructions
    #[default]
    Batch,
    /// The same with only the instructions that every such processor has
    Portable,
    /// One row at a time: the reference
    Interpreter,
}

impl From<Engine> for bsm::Engine {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Batch => Self::Batch,
            Engine::Portable => Self::Portable,
            Engine::Interpreter => Self::Interpreter,
        }
    }
}
