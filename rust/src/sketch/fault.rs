//! The first thing that searches found wrong with a sketch.

use std::sync::OnceLock;

/// Its text completes "the sketch ...".
#[derive(Default)]
pub struct Fault(pub OnceLock<&'static str>);

impl Fault {
    /// Notes damage, and gives `None`, unless what was checked `is_sound`.
    pub fn sound_if(&self, is_sound: bool) -> Option<()> {
        if !is_sound {
            let _ = self.0.set("is damaged");
        }
        is_sound.then_some(())
    }
}
