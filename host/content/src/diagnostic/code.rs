//! The stable names of everything that can be reported.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($severity:ident $code:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum Code {
            $(#[serde(rename = $name)] $code,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$code => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$code => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    // Files and mods.
    Error Unreadable "unreadable",
    Error Encoding "encoding",
    Error Syntax "syntax",
    Error LoadLimit "load-limit",
    Error PathClash "path-clash",
    Error Dependency "dependency",
    Error BadGuest "bad-guest",
    Warning IgnoredFile "ignored-file",

    // Declarations and records.
    Error UnknownSetting "unknown-setting",
    Error MissingSetting "missing-setting",
    Error Duplicate "duplicate",
    Error BadName "bad-name",
    Error FieldClash "field-clash",
    Error BadPatch "bad-patch",
    Error Deleted "deleted",
    Warning SharedField "shared-field",
    Warning NothingToRemove "nothing-to-remove",
    Warning Overwrite "overwrite",

    // Values.
    Error Malformed "malformed",
    Error BadNumber "bad-number",
    Error BadDate "bad-date",
    Error OutOfRange "out-of-range",
    Error ZeroDivisor "zero-divisor",
    Error UnknownConstant "unknown-constant",
    Error BadParameter "bad-parameter",
    Warning Rounded "rounded",

    // Scripts.
    Error UnknownName "unknown-name",
    Error UnknownRecord "unknown-record",
    Error WrongType "wrong-type",
    Error WrongScope "wrong-scope",
    Error WrongForm "wrong-form",
    Error WrongContext "wrong-context",
    Error ReadOnly "read-only",
    Error AmbiguousNot "ambiguous-not",
    Error Cycle "cycle",
    Error NestedAggregate "nested-aggregate",
    Warning WholeTablePulse "whole-table-pulse",
    Warning NestedIterator "nested-iterator",
    Warning NeverSet "never-set",
    Warning EmptyNotEqual "empty-not-equal",
    Warning DiscardedSteps "discarded-steps",
    Warning OrOfOne "or-of-one",
    Warning AfterDestroy "after-destroy",
    Warning FractionToInt "fraction-to-int",

    // Text and tests.
    Error MissingText "missing-text",
    Error EmptyTest "empty-test",
    Warning StrayText "stray-text",

    // While the game runs.
    Error IterationLimit "iteration-limit",
    Error WhileLimit "while-limit",
    Error StateLimit "state-limit",
    Error StepWorkLimit "step-work-limit",
    Error GuestFailed "guest-failed",
}
