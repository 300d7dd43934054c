//! A function as the optimizer wants it: its loads as inputs and its stores as results, with no model of the memory that
//! they reach. No proof uses this, since it says nothing of aliasing or of what may be accessed.

use super::heap::{ObjectId, Origin, Pointer};
use super::observed::{Base, ListedAccess};
use super::shape::POINTER_LANES;
use super::{Lowerer, Result, Role, unsupported};
use crate::ir::{Id, Input};
use crate::llvm::Type;

/// More than a few words hold, so it is likely a loop over an array.
const MAX_ACCESSES: usize = 64;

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
