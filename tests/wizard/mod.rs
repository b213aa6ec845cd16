//! The wizard, driven by keys and read from its screen.

mod editing;
mod journeys;
mod made_up;
mod screens;
