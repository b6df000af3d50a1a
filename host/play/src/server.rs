//! The routes, and the pace at which an open page is served.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use include_dir::{Dir, include_dir};
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use crate::actions::Act;
use crate::campaign::Snapshot;
use crate::console::Question;
use crate::frame::{Look, TipRequest};
use crate::guard::{Guard, admit};
use crate::{Driver, Failure, STACK_SIZE};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

/// After a frame that the page did not ask for by hand, rest this many times as long as it took.
const REST_FACTOR: u32 = 19;
const SHORTEST_REST: Duration = Duration::from_millis(100);
/// At the top speed, where the browser's drawing takes from the game.
const SHORTEST_REST_FLAT_OUT: Duration = Duration::from_millis(500);
const LONGEST_REST: Duration = Duration::from_secs(5);
/// A request that waits for a change is answered after this long anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// It listens on loopback alone.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

struct Shared {
    driver: Driver,
    /// Shared by all pages, so that two cost no more than one.
    rested: Mutex<Instant>,
}

type App = State<Arc<Shared>>;

impl Server {
    /// Port 0 takes any that is free.
    pub fn bind(port: u16) -> io::Result<Self> {
        Ok(Self { listener: TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, guard: Guard::new()? })
    }

    /// Serves until it is interrupted, and then saves. Once it is ready, `announce` gets the address with its secret.
    pub fn run(self, driver: Driver, announce: impl FnOnce(&str)) -> io::Result<()> {
        let address = format!("http://{}/{}/", self.listener.local_addr()?, self.guard.token);
        let routes = Router::new()
            .route("/{token}", get(async |Path(token): Path<String>| Redirect::to(&format!("/{token}/"))))
            .route("/{token}/", get(async || file("index.html")))
            .route("/{token}/{*path}", get(async |Path((_, path)): Path<(String, String)>| file(&path)))
            .route("/{token}/api/look", post(look))
            .route("/{token}/api/tip", post(tip))
            .route("/{token}/api/ask", post(ask))
            .route("/{token}/api/act", post(act))
            .layer(middleware::from_fn_with_state(Arc::new(self.guard), admit))
            .with_state(Arc::new(Shared { driver: driver.clone(), rested: Mutex::new(Instant::now()) }));
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .thread_stack_size(STACK_SIZE)
            .enable_all()
            .build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            tokio::select! {
                biased;
                interrupted = interruption() => interrupted?,
                served = async {
                    announce(&address);
                    axum::serve(listener, routes).await
                } => served?,
            }
            driver.ask(|campaign| campaign.close()).await.map_err(io::Error::other)
        })
    }
}

/// Ctrl-C, a request to end, or the terminal's closing.
#[cfg(unix)]
async fn interruption() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut ending, mut hangup) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = ending.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as interruption;

fn file(path: &str) -> Response {
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    match PAGE.get_file(path) {
        Some(file) => ([(header::CONTENT_TYPE, kind)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// With `since`, it waits until there is something new to see.
async fn look(State(app): App, Json(look): Json<Look>) -> Result<Response, Failure> {
    let mut rested = None;
    if let Some(seen) = look.since {
        _ = timeout(LONGEST_WAIT, app.driver.changed_since(seen)).await;
        sleep_until(**rested.insert(app.rested.lock().await)).await;
    }
    let with_drawer = look.drawer;
    let snapshot = app.driver.ask(move |campaign| campaign.snapshot(with_drawer)).await?;
    let (began, pace) = (Instant::now(), snapshot.status.pace);
    let frame = answer(snapshot, move |snapshot| look.frame(snapshot)).await;
    if let Some(mut rested) = rested.filter(|_| !pace.paused) {
        let shortest = if pace.speed.rate().is_none() { SHORTEST_REST_FLAT_OUT } else { SHORTEST_REST };
        *rested = Instant::now() + (began.elapsed() * REST_FACTOR).clamp(shortest, LONGEST_REST);
    }
    frame
}

async fn tip(State(app): App, Json(request): Json<TipRequest>) -> Result<Response, Failure> {
    answer(app.snapshot().await?, move |snapshot| request.tip(&snapshot)).await
}

async fn ask(State(app): App, Json(question): Json<Question>) -> Result<Response, Failure> {
    answer(app.snapshot().await?, move |snapshot| question.answer(&snapshot)).await
}

async fn act(State(app): App, Json(act): Json<Act>) -> Result<Response, Failure> {
    let locals = app.driver.ask(move |campaign| act.carry_out(campaign)).await?;
    Ok(Json(locals?).into_response())
}

impl Shared {
    async fn snapshot(&self) -> Result<Snapshot, Failure> {
        self.driver.ask(|campaign| campaign.snapshot(false)).await
    }
}

/// Runs scripts and writes the JSON on another thread, so that neither the game nor other requests wait.
async fn answer<T: Serialize>(
    snapshot: Snapshot,
    work: impl FnOnce(Snapshot) -> Result<T, Failure> + Send + 'static,
) -> Result<Response, Failure> {
    let answered = tokio::task::spawn_blocking(|| Ok(Json(work(snapshot)?).into_response()));
    answered.await.map_err(|error| Failure(error.to_string()))?
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::CONFLICT, self.0).into_response()
    }
}
