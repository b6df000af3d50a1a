//! Panels, and what of `bsm play` a browser can't bring about. The rest is in `host/play/tests`.

mod desync;
mod panels;
