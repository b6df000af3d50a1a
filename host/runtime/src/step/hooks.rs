//! Hooks.

use bsm_content::TableId;
use bsm_content::ir::{HookId, Role};
use bsm_sandbox::Fatal;
use bsm_script::{RESHAPING_WORK, passed_scopes};
use bsm_world::{Pending, Queue};

use super::Step;

impl Step<'_> {
    pub fn start_hook(&mut self) -> Result<(), Fatal> {
        let Some(id) = self.rules.hooks.get_index_of("on_start") else { return Ok(()) };
        self.hook(Pending::hook(HookId(id as u32), self.world.handle(TableId::GLOBAL, 0), Vec::new()))
    }

    pub(super) fn raised_hooks(&mut self) -> Result<(), Fatal> {
        let arrivals = self.world.agenda().arrivals();
        while let Some(raised) = self.next_due(Queue::Hooks, arrivals) {
            self.hook(raised)?;
        }
        Ok(())
    }

    /// Its effect, then the guests that handle it, then its events.
    fn hook(&mut self, raised: Pending) -> Result<(), Fatal> {
        let (id, on) = (raised.hook_id(), raised.on);
        let hook = &self.rules.hooks[id.index()];
        let mut run = self.runner.start(self.world, &hook.actor, hook.scope, raised.row());
        run.saved = raised.scopes;
        self.runner.execute(self.world, &hook.effect, &mut run);
        let mut scopes = std::mem::take(&mut run.saved);
        scopes.resize(hook.scopes.len(), Default::default());
        self.call_handlers(Role::Hook(id), on, &scopes)?;

        let drawn = self.runner.draw(self.world, &mut run).pick(hook.random_events.iter().map(|it| it.0));
        let drawn = drawn.and_then(|picked| hook.random_events[picked].1);
        for id in hook.events.iter().copied().chain(drawn) {
            if self.world.resolve(on).is_none() || !self.runner.charge(&hook.actor, RESHAPING_WORK) {
                break;
            }
            let event = &self.rules.events[id.index()];
            let passed =
                passed_scopes(&event.saved[..event.passed], hook.scopes.iter().zip(scopes.iter().cloned()));
            self.enqueue(
                Queue::Events,
                self.world.time().date,
                Pending::event(id, on, passed),
                hook.actor.span,
            );
        }
        Ok(())
    }
}
