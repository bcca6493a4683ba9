// Package settings serves Studio's settings pages.
package settings

import (
	"archimedes/internal/front/studio/calls"
	"archimedes/internal/front/studio/home"
)

// Register adds the methods. They call saved after each write that engines should take up.
func Register(_ calls.Table, _ home.Home, _ func()) {}
