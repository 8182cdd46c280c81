//! The circular and hyperbolic functions of real numbers.

use std::f64::consts::PI;

use super::{Math, defined, in_range};
use crate::os::math as c;
use crate::prelude::*;

const FINITE: &str = "a finite input";
const UNIT_RANGE: &str = "a number in range from -1 up to 1";

#[methods(TRIGONOMETRY)]
impl Math {
    /// The sine of an angle in radians.
    #[function]
    fn sin(x: f64) -> PyResult<f64> {
        defined(x, x.sin(), FINITE)
    }

    /// The cosine of an angle in radians.
    #[function]
    fn cos(x: f64) -> PyResult<f64> {
        defined(x, x.cos(), FINITE)
    }

    /// The tangent of an angle in radians.
    #[function]
    fn tan(x: f64) -> PyResult<f64> {
        defined(x, x.tan(), FINITE)
    }

    /// The angle from -pi/2 to pi/2 that has this sine.
    #[function]
    fn asin(x: f64) -> PyResult<f64> {
        defined(x, x.asin(), UNIT_RANGE)
    }

    /// The angle from 0 to pi that has this cosine.
    #[function]
    fn acos(x: f64) -> PyResult<f64> {
        defined(x, x.acos(), UNIT_RANGE)
    }

    /// The angle from -pi/2 to pi/2 that has this tangent.
    #[function]
    fn atan(x: f64) -> f64 {
        x.atan()
    }

    /// The angle from -pi to pi at which the point (x, y) lies.
    #[function]
    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    /// The hyperbolic sine.
    #[function]
    fn sinh(x: f64) -> PyResult<f64> {
        in_range(x, x.sinh())
    }

    /// The hyperbolic cosine.
    #[function]
    fn cosh(x: f64) -> PyResult<f64> {
        in_range(x, x.cosh())
    }

    /// The hyperbolic tangent.
    #[function]
    fn tanh(x: f64) -> f64 {
        x.tanh()
    }

    /// The inverse of the hyperbolic sine.
    #[function]
    fn asinh(x: f64) -> f64 {
        c::asinh(x)
    }

    /// The inverse of the hyperbolic cosine.
    #[function]
    fn acosh(x: f64) -> PyResult<f64> {
        defined(x, c::acosh(x), "argument value not less than 1")
    }

    /// The inverse of the hyperbolic tangent.
    #[function]
    fn atanh(x: f64) -> PyResult<f64> {
        defined(x, c::atanh(x), "a number between -1 and 1")
    }

    /// An angle in radians, as degrees.
    #[function]
    fn degrees(x: f64) -> f64 {
        x * (180.0 / PI)
    }

    /// An angle in degrees, as radians.
    #[function]
    fn radians(x: f64) -> f64 {
        x * (PI / 180.0)
    }
}
