//! The one number type of the simulation.

use core::fmt;
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};
use core::str::FromStr;

/// A 64-bit number with five decimals.
///
/// No operation panics: results out of range saturate, products and quotients are exact and then cut
/// toward zero, and dividing by zero gives zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Fixed(i64);

const DECIMALS: usize = 5;

impl Fixed {
    /// The raw value of one.
    pub const SCALE: i64 = 10_i64.pow(DECIMALS as u32);
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(Self::SCALE);
    pub const HUNDRED: Self = Self::from_int(100);
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    /// From hundred-thousandths.
    #[inline]
    pub const fn from_raw(raw: i64) -> Self {
        Self(raw)
    }

    /// From hundred-thousandths that may be out of range.
    #[inline]
    pub fn from_wide(raw: i128) -> Self {
        Self(raw.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    #[inline]
    pub const fn from_int(whole: i64) -> Self {
        Self(whole.saturating_mul(Self::SCALE))
    }

    /// In hundred-thousandths.
    #[inline]
    pub const fn raw(self) -> i64 {
        self.0
    }

    /// The whole part, cut toward zero.
    #[inline]
    pub const fn to_int(self) -> i64 {
        self.0 / Self::SCALE
    }

    #[inline]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    #[inline]
    pub const fn trunc(self) -> Self {
        Self(self.0 - self.0 % Self::SCALE)
    }

    #[inline]
    pub const fn floor(self) -> Self {
        Self::from_int(self.0.div_euclid(Self::SCALE))
    }

    #[inline]
    pub const fn ceiling(self) -> Self {
        Self::from_int(self.to_int() + (self.0 % Self::SCALE > 0) as i64)
    }

    /// To the nearest whole number, halves away from zero.
    #[inline]
    pub const fn round(self) -> Self {
        Self::from_int(self.to_int() + self.0 % Self::SCALE / (Self::SCALE / 2))
    }

    /// Cut toward zero; zero for a negative number.
    pub fn sqrt(self) -> Self {
        Self((self.0.max(0) as u128 * Self::SCALE as u128).isqrt() as i64)
    }

    /// One, multiplied by this number `exponent` times.
    pub fn pow(self, exponent: u8) -> Self {
        (0..exponent).fold(Self::ONE, |product, _| product * self)
    }

    /// Reads a number as content writes it: `5`, `-0.25`, `+3`, `.5` or `007`.
    pub fn parse_literal(text: &str) -> Result<Literal, NumberError> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
        let whole = digits.iter().take_while(|digit| digit.is_ascii_digit()).count();
        let fraction = match &digits[whole..] {
            [] => &[],
            [b'.', fraction @ ..] if fraction.iter().all(u8::is_ascii_digit) => fraction,
            _ => return Err(NumberError::Malformed),
        };
        if whole + fraction.len() == 0 {
            return Err(NumberError::Malformed);
        }
        let (kept, dropped) = fraction.split_at(fraction.len().min(DECIMALS));
        let magnitude = (digits[..whole].iter().chain(kept))
            .try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
            .and_then(|sum| sum.checked_mul(10_u64.pow((DECIMALS - kept.len()) as u32)))
            .ok_or(NumberError::OutOfRange)?;
        let magnitude = i128::from(magnitude) + i128::from(dropped.first() >= Some(&b'5'));
        let raw = if text.starts_with('-') { -magnitude } else { magnitude };
        let rounded = dropped.iter().any(|&digit| digit != b'0');
        match i64::try_from(raw) {
            Ok(0) if rounded => Err(NumberError::RoundsToZero),
            Ok(raw) => Ok(Literal { value: Self(raw), rounded }),
            Err(_) => Err(NumberError::OutOfRange),
        }
    }
}

/// A number as read from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    pub value: Fixed,
    /// The text had more decimals than a [`Fixed`] keeps.
    pub rounded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a number")]
    Malformed,
    #[error("is out of range: numbers end at about 92 trillion")]
    OutOfRange,
    #[error("would round to 0: numbers keep five decimals")]
    RoundsToZero,
}

impl FromStr for Fixed {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        Self::parse_literal(text).map(|literal| literal.value)
    }
}

/// `a * b / divisor`, exact and then cut toward zero.
#[inline]
fn mul_div(a: i64, b: i64, divisor: i64) -> Fixed {
    // In Wasm this test is three times as fast as `checked_mul`.
    if a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros() > 64 {
        Fixed(a * b / divisor)
    } else {
        Fixed::from_wide(i128::from(a) * i128::from(b) / i128::from(divisor))
    }
}

impl Add for Fixed {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Fixed {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul for Fixed {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        mul_div(self.0, other.0, Self::SCALE)
    }
}

impl Div for Fixed {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        if other.0 == 0 { Self::ZERO } else { mul_div(self.0, Self::SCALE, other.0) }
    }
}

/// The remainder has the sign of the left side.
impl Rem for Fixed {
    type Output = Self;

    #[inline]
    fn rem(self, other: Self) -> Self {
        Self(self.0.checked_rem(other.0).unwrap_or(0))
    }
}

impl Neg for Fixed {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

macro_rules! assign_through {
    ($($Trait:ident $method:ident $op:tt),*) => {$(
        impl $Trait for Fixed {
            #[inline]
            fn $method(&mut self, other: Self) {
                *self = *self $op other;
            }
        }
    )*};
}
assign_through!(AddAssign add_assign +, SubAssign sub_assign -, MulAssign mul_assign *, DivAssign div_assign /);

/// Sums exactly and saturates once, so the order of the terms does not matter.
impl Sum for Fixed {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self::from_wide(terms.map(|term| i128::from(term.0)).sum())
    }
}

impl From<i32> for Fixed {
    #[inline]
    fn from(whole: i32) -> Self {
        Self(i64::from(whole) * Self::SCALE)
    }
}

impl From<bool> for Fixed {
    #[inline]
    fn from(yes: bool) -> Self {
        i32::from(yes).into()
    }
}

/// Without trailing zeros: `12.5`.
impl fmt::Display for Fixed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Tooltips show many numbers, and `write!` takes several times as long.
        let (mut text, mut rest) = ([0; 21], self.0.unsigned_abs());
        let (mut start, mut decimals) = (text.len(), DECIMALS);
        while decimals > 0 && rest % 10 == 0 {
            (rest, decimals) = (rest / 10, decimals - 1);
        }
        let mut prepend = |byte| {
            start -= 1;
            text[start] = byte;
        };
        for place in 0.. {
            if place == decimals && place > 0 {
                prepend(b'.');
            }
            prepend(b'0' + (rest % 10) as u8);
            rest /= 10;
            if rest == 0 && place >= decimals {
                break;
            }
        }
        if self.0 < 0 {
            prepend(b'-');
        }
        out.write_str(str::from_utf8(&text[start..]).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Fixed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
