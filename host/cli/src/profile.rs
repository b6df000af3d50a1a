//! What `bsm run --profile` shows.

use std::time::Duration;

use bsm::content::Span;
use bsm::{Content, Cost, Profile};
use serde_json::{Value, json};

/// The JSON has them all.
const SCRIPTS_SHOWN: usize = 25;

pub fn lines(profile: &Profile, content: &Content) -> Vec<String> {
    let total = profile.total();
    let share = |part: Duration| {
        format!("{}%", (part.as_nanos() * 100 + total.time.as_nanos() / 2) / total.time.as_nanos().max(1))
    };
    let row = |cost: Cost, what: String| {
        format!("{:>9.1?} {:>5} {:>12} {:>13}  {what}", cost.time, share(cost.time), cost.rows, cost.work)
    };
    let heading = |what: &str| format!("{:>9} {:>5} {:>12} {:>13}  {what}", "time", "share", "rows", "work");

    let mut lines = vec![heading("mod")];
    lines.extend(profile.mods.iter().map(|(id, cost)| row(*cost, id.to_string())));
    lines.extend([String::new(), heading("script")]);
    for spent in profile.scripts.iter().take(SCRIPTS_SHOWN) {
        let (actor, sources) = (&spent.actor, &content.sources);
        lines.push(row(
            spent.cost,
            format!("{} {}, {}", actor.kind.name(), actor.key, sources.locate(actor.span)),
        ));
        lines.extend(
            spent
                .unbatched
                .map(|it| format!("{:46}row by row, since {}: {}", "", it.why, sources.locate(it.span))),
        );
    }
    if let Some(more @ 1..) = profile.scripts.len().checked_sub(SCRIPTS_SHOWN) {
        lines.push(row(
            profile.scripts[SCRIPTS_SHOWN..].iter().map(|it| it.cost).sum(),
            format!("{more} more, which --json lists"),
        ));
    }
    let [batched, interpreted, guests] =
        [total.batched, profile.in_interpreter(), profile.in_guests()].map(share);
    lines.extend([
        String::new(),
        format!("engines   {batched} in batches, {interpreted} row by row, {guests} in guests"),
    ]);
    lines
}

pub fn document(profile: &Profile, content: &Content) -> Value {
    let place = |span: Span| json!(content.sources.locate(span));
    let cost = |it: Cost| json!({ "seconds": it.time.as_secs_f64(), "batched_seconds": it.batched.as_secs_f64(), "rows": it.rows, "work": it.work });
    let scripts = profile.scripts.iter().map(|spent| {
        let unbatched = spent.unbatched.map(|it| json!({ "why": it.why, "at": place(it.span) }));
        json!({ "kind": spent.actor.kind.name(), "key": spent.actor.key, "at": place(spent.actor.span), "cost": cost(spent.cost), "unbatched": unbatched })
    });
    json!({
        "total": cost(profile.total()),
        "interpreter_seconds": profile.in_interpreter().as_secs_f64(),
        "guest_seconds": profile.in_guests().as_secs_f64(),
        "mods": profile.mods.iter().map(|(id, it)| json!({ "id": id, "cost": cost(*it) })).collect::<Value>(),
        "scripts": scripts.collect::<Value>(),
    })
}
