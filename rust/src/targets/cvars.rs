// SPDX-License-Identifier: MIT
//! cvar-update, cvar-register and qvm-registry. A text is bytes without the NUL, and `None` is null.
use crate::text::{from_c, items, CTexts};
use crate::{raw, Console, Result};
use std::ptr;

pub use raw::sf_mirror as Mirror;

pub const MAX_CVARS: usize = raw::SF_MAX_CVARS as usize;
pub const MIRROR_STRING_SIZE: usize = raw::SF_MIRROR_STRING_SIZE as usize;

/// What `Cvar_Update` reads of a cvar.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cvar<'a> {
    pub string: Option<&'a [u8]>,
    pub modification_count: i32,
    pub value: f32,
    pub integer: i32,
}

/// The table of cvar-update. A case sets only the cvar that its mirror names.
#[derive(Clone, Copy, Debug)]
pub struct CvarTable<'a> {
    count: i32,
    handle: i32,
    cvar: Option<Cvar<'a>>,
}

impl<'a> CvarTable<'a> {
    /// The engine's count of handles. May be negative.
    pub fn count(&self) -> i32 {
        self.count
    }

    /// `None` for any handle but the mirror's, and for one that fails the engine's guard.
    pub fn get(&self, handle: i32) -> Option<Cvar<'a>> {
        self.cvar.filter(|_| handle == self.handle)
    }
}

/// cvar-update: `Cvar_Update`.
pub trait CvarUpdate {
    fn update(console: &Console, cvars: &CvarTable, mirror: &mut Mirror) -> Result;
}

/// A cvar, as it is compared after each step.
#[derive(Clone, Copy, Debug, Default)]
pub struct CvarState<'a> {
    pub handle: i32,
    pub name: &'a [u8],
    pub string: &'a [u8],
    pub default_string: &'a [u8],
    pub latched_string: Option<&'a [u8]>,
    pub flags: i32,
    pub modified: bool,
    pub modification_count: i32,
    pub value: f32,
    pub integer: i32,
}

/// Takes the cvars after a step.
pub struct CvarReport {
    services: raw::sf_cvar_report,
    texts: CTexts,
}

impl CvarReport {
    /// Panics if a text holds a NUL.
    #[track_caller]
    pub fn cvar(&mut self, cvar: &CvarState) {
        let texts = &mut self.texts;
        texts.clear();
        let name = texts.add(cvar.name);
        let string = texts.add(cvar.string);
        let default_string = texts.add(cvar.default_string);
        let latched_string = texts.add(cvar.latched_string.unwrap_or_default());
        let state = raw::sf_cvar_state {
            handle: cvar.handle,
            name: texts.pointer(name),
            string: texts.pointer(string),
            default_string: texts.pointer(default_string),
            latched_string: match cvar.latched_string {
                Some(_) => texts.pointer(latched_string),
                None => ptr::null(),
            },
            flags: cvar.flags,
            modified: cvar.modified.into(),
            modification_count: cvar.modification_count,
            value: cvar.value,
            integer: cvar.integer,
        };
        // SAFETY: the texts end in NUL, and the service copies them.
        unsafe { self.services.cvar.unwrap()(self.services.context, &state) }
    }
}

/// cvar-register: a table of cvars. Each case makes a new one, and calls a method for each step.
/// After each step that ends well, the last three methods tell what to compare.
pub trait CvarRegister: Sized {
    /// The table starts with `empty_slots` handles taken, and no cvar behind them. `cheats` is the
    /// integer of `sv_cheats`, which is not in the table.
    fn new(empty_slots: usize, cheats: i32) -> Result<Self>;

    /// Clears each cvar's `modified`, and the modified flags. It comes before some steps.
    fn clear_modified(&mut self) -> Result;

    /// `Cvar_Get`. Returns the cvar's handle.
    fn get(
        &mut self,
        console: &Console,
        name: Option<&[u8]>,
        value: Option<&[u8]>,
        flags: i32,
    ) -> Result<i32>;

    /// `Cvar_Set`.
    fn set(&mut self, console: &Console, name: Option<&[u8]>, value: Option<&[u8]>) -> Result;

    /// `Cvar_Set2`. Returns the cvar's handle, if there is a cvar.
    fn set2(
        &mut self,
        console: &Console,
        name: Option<&[u8]>,
        value: Option<&[u8]>,
        force: bool,
    ) -> Result<Option<i32>>;

    /// `Cvar_Register`.
    fn register(
        &mut self,
        console: &Console,
        mirror: Option<&mut Mirror>,
        name: Option<&[u8]>,
        value: Option<&[u8]>,
        flags: i32,
    ) -> Result;

    /// `Cvar_Update`.
    fn update(&mut self, console: &Console, mirror: &mut Mirror) -> Result;

    /// Gives every cvar to the report, newest first.
    fn report(&self, report: &mut CvarReport);

    /// With the empty slots.
    fn handle_count(&self) -> i32;

    fn modified_flags(&self) -> i32;
}

/// A row of the game's cvar table.
#[derive(Debug)]
pub struct GameCvar<'a> {
    pub mirror: Option<&'a mut Mirror>,
    pub name: Option<&'a [u8]>,
    pub default_string: Option<&'a [u8]>,
    pub flags: i32,
}

/// The game's cvar table. Rows can share a mirror, so it lends one row at a time.
pub struct GameCvars<'a>(&'a [raw::sf_game_cvar]);

impl GameCvars<'_> {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    #[track_caller]
    pub fn row(&mut self, index: usize) -> GameCvar<'_> {
        let row = &self.0[index];
        // SAFETY: the result borrows `self`, the only way to a mirror during this step.
        unsafe {
            GameCvar {
                mirror: row.mirror.as_mut(),
                name: from_c(row.name),
                default_string: from_c(row.default_string),
                flags: row.flags,
            }
        }
    }
}

/// qvm-registry: as cvar-register, but the game's loops stand for `register` and `update`. A port of
/// the engine alone needs only `impl QvmRegistry for Table {}`.
pub trait QvmRegistry: CvarRegister {
    fn register_rows(&mut self, console: &Console, rows: &mut GameCvars) -> Result {
        (0..rows.count()).try_for_each(|index| {
            let row = rows.row(index);
            self.register(console, row.mirror, row.name, row.default_string, row.flags)
        })
    }

    fn update_rows(&mut self, console: &Console, rows: &mut GameCvars) -> Result {
        (0..rows.count()).try_for_each(|index| match rows.row(index).mirror {
            Some(mirror) => self.update(console, mirror),
            None => Ok(()),
        })
    }
}

pub(crate) mod calls {
    use super::*;

    pub unsafe fn slicefuzz_cvar_update<P: CvarUpdate>(
        console: *const raw::sf_console,
        cvars: *const raw::sf_cvar,
        count: i32,
        mirror: *mut Mirror,
    ) -> Result {
        let handle = (*mirror).handle;
        let cvar = ((handle as u32) < count as u32).then(|| {
            let cvar = &*cvars.add(handle as usize);
            Cvar {
                string: from_c(cvar.string),
                modification_count: cvar.modification_count,
                value: cvar.value,
                integer: cvar.integer,
            }
        });
        let cvars = CvarTable {
            count,
            handle,
            cvar,
        };
        P::update(&Console::new(console), &cvars, &mut *mirror)
    }

    /// `run_mirrored` takes the steps that register or update. No mirror is borrowed beyond its
    /// step, since the harness reads them in `step_done`.
    unsafe fn run_script<P: CvarRegister>(
        console: &Console,
        services: raw::sf_cvar_report,
        script: &raw::sf_cvar_script,
        run_mirrored: impl Fn(&mut P, &raw::sf_cvar_step) -> Result,
    ) -> Result {
        let texts = CTexts::default();
        let mut report = CvarReport { services, texts };
        let mut table = P::new(script.empty_slots as usize, script.cheats)?;
        for step in items(script.steps, script.step_count) {
            if step.clear_modified != 0 {
                table.clear_modified()?;
            }
            let (name, value) = (from_c(step.name), from_c(step.value));
            let handle = match step.operation as u32 {
                raw::SF_CVAR_GET => Some(table.get(console, name, value, step.flags)?),
                raw::SF_CVAR_SET2 => table.set2(console, name, value, step.force != 0)?,
                raw::SF_CVAR_SET => table.set(console, name, value).map(|()| None)?,
                _ => run_mirrored(&mut table, step).map(|()| None)?,
            };
            table.report(&mut report);
            let (count, flags) = (table.handle_count(), table.modified_flags());
            services.step_done.unwrap()(services.context, handle.unwrap_or(-1), count, flags);
        }
        Ok(())
    }

    pub unsafe fn slicefuzz_cvar_register<P: CvarRegister>(
        console: *const raw::sf_console,
        report: *const raw::sf_cvar_report,
        script: *const raw::sf_cvar_script,
    ) -> Result {
        let console = &Console::new(console);
        run_script(console, *report, &*script, |table: &mut P, step| {
            if step.operation as u32 == raw::SF_CVAR_UPDATE {
                return table.update(console, &mut *step.mirror);
            }
            let (name, value) = (from_c(step.name), from_c(step.value));
            table.register(console, step.mirror.as_mut(), name, value, step.flags)
        })
    }

    pub unsafe fn slicefuzz_qvm_registry<P: QvmRegistry>(
        console: *const raw::sf_console,
        report: *const raw::sf_cvar_report,
        script: *const raw::sf_cvar_script,
        rows: *const raw::sf_game_cvar,
        row_count: i32,
    ) -> Result {
        let console = &Console::new(console);
        run_script(console, *report, &*script, |table: &mut P, step| {
            let rows = &mut GameCvars(items(rows, row_count));
            match step.operation as u32 {
                raw::SF_CVAR_UPDATE => table.update_rows(console, rows),
                _ => table.register_rows(console, rows),
            }
        })
    }
}
