//! What a text case can't show: the library, and inputs too large to write out.

mod library;
mod load_limits;
mod locale;
