mod calendar;
mod fixed;
mod rng;
