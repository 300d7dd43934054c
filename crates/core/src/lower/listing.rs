//! A function as the optimizer wants it: its loads as inputs and its stores as results, with no model of the memory that
//! they reach. No proof uses this, since it says nothing of aliasing or of what may be accessed.

use super::object::{ObjectId, Origin};
use super::pointer::Pointer;
use super::shape::POINTER_LANES;
use super::{Lanes, Lowerer, Result, Role, unsupported};
use crate::ir::{Id, Input, Width};
use crate::llvm::{Block, Type, Value};
use rustc_hash::FxHashMap;

/// More than a few words hold, so it is likely a loop over an array.
const MAX_ACCESSES: usize = 64;

/// What an access is at a constant offset from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Parameter(Value),
    /// With its `@`.
    Global(String),
}

/// A load or a store of an integer, in memory that is not a local or a constant.
#[derive(Clone, Debug)]
pub struct ListedAccess {
    pub base: Base,
    pub offset: i64,
    pub width: Width,
    pub alignment: u64,
    /// The input that is loaded, or the term that is stored.
    pub term: Id,
    /// The condition under which it happens.
    pub reached: Id,
}

impl ListedAccess {
    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.width.bits() / 8)
    }
}

#[derive(Default)]
pub struct Listing {
    /// Each in order. No load reads what a store wrote, so all of them may come first.
    pub loads: Vec<ListedAccess>,
    pub stores: Vec<ListedAccess>,
    /// Each parameter as it is passed.
    pub arguments: FxHashMap<Value, Lanes>,
    /// Each value, as of the last round.
    pub terms: FxHashMap<Value, Lanes>,
    /// How often each block is entered on the longest run.
    pub visits: FxHashMap<Block, u32>,
    /// Whether some loop may end sooner than on that run.
    pub may_end_early: bool,
}

impl Lowerer<'_> {
    pub(super) fn lists_accesses(&self) -> bool {
        self.options.is_some_and(|options| options.lists_accesses)
    }

    /// The access as it is listed, with no term yet. `None` if it goes through the model of memory.
    fn listed(&mut self, lanes: &[Id], ty: &Type, alignment: u64) -> Result<Option<ListedAccess>> {
        if !self.lists_accesses() || lanes.len() != POINTER_LANES {
            return Ok(None);
        }
        let pointer = Pointer::of(lanes);
        let objects = self.build.objects_of(pointer);
        let origin = |&object: &ObjectId| &self.build.objects[object].origin;
        if objects.iter().map(origin).all(|origin| matches!(origin, Origin::Local | Origin::Constant(_))) {
            return Ok(None);
        }
        let listing = &self.behaviour.listing;
        let width = ty.width().filter(|width| matches!(width.bits(), 8 | 16 | 32 | 64));
        let offset = self.build.dag[pointer.offset];
        let (&[object], Some(width), Some(bits)) = (&objects[..], width, offset.constant()) else {
            return unsupported("an access that is not of an integer at a constant offset");
        };
        let Ok(offset) = i32::try_from(offset.width.signed(bits)) else { return unsupported("a huge offset") };
        if listing.loads.len() + listing.stores.len() >= MAX_ACCESSES {
            return unsupported("too many accesses");
        }
        let parameter =
            listing.arguments.iter().find(|(_, argument)| argument.len() > 1 && argument[0] == pointer.object);
        let base = match (&self.build.objects[object].origin, parameter) {
            (Origin::Argument, Some((&parameter, _))) => Base::Parameter(parameter),
            (Origin::Variable, _) => Base::Global(self.build.objects[object].name.clone()),
            _ => return unsupported("an access through a pointer that is not given"),
        };
        let reached = self.reached();
        Ok(Some(ListedAccess { base, offset: offset.into(), width, alignment, term: reached, reached }))
    }

    /// The input that a load gives, if it is listed.
    pub(super) fn list_load(&mut self, pointer: &[Id], ty: &Type, alignment: u64) -> Result<Option<Id>> {
        let Some(mut load) = self.listed(pointer, ty, alignment)? else { return Ok(None) };
        let may_overlap =
            |store: &ListedAccess| store.base != load.base || (store.offset < load.end() && load.offset < store.end());
        if self.behaviour.listing.stores.iter().any(may_overlap) {
            return unsupported("a load of what may have been stored");
        }
        let key = format!("{:?} {} {}", load.base, load.offset, load.width);
        let input = self.build.shared_input(key, Input::plain("loaded", load.width), Role::Data);
        load.term = input;
        self.behaviour.listing.loads.push(load);
        Ok(Some(input))
    }

    /// Says whether the store is listed.
    pub(super) fn list_store(&mut self, pointer: &[Id], value: &[Id], ty: &Type, alignment: u64) -> Result<bool> {
        let Some(store) = self.listed(pointer, ty, alignment)? else { return Ok(false) };
        self.behaviour.listing.stores.push(ListedAccess { term: value[0], ..store });
        Ok(true)
    }
}
