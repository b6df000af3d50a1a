//! Lets in only the page that the printed address opens.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

/// The page loads nothing from elsewhere, runs no script but its own files, and shows in no other page.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";

#[derive(Debug)]
pub struct Guard {
    /// The first part of every path. Unlike a cookie, it is never sent to another port.
    pub token: String,
}

impl Guard {
    pub fn new() -> std::io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self { token: data_encoding::HEXLOWER.encode(&secret) })
    }

    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let header = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        // Any port will do, since a tunnel may have changed it.
        let host = header(header::HOST).unwrap_or_default();
        let name =
            host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |it| it.0);
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if !["127.0.0.1", "localhost"].contains(&name) {
            Some("This game answers only to 127.0.0.1 and localhost.")
        } else if header(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            Some("This game answers only to its own page.")
        } else if !bool::from(token.as_bytes().ct_eq(self.token.as_bytes())) {
            Some("Open the whole address that `bsm play` printed.")
        } else {
            None
        }
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.refusal(&request) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
