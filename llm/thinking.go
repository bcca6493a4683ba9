package llm

import (
	"fmt"
	"slices"
)

// Level is how hard a model is asked to think.
type Level string

// The levels, from least to most.
const (
	LevelOff     Level = "off"
	LevelMinimal Level = "minimal"
	LevelLow     Level = "low"
	LevelMedium  Level = "medium"
	LevelHigh    Level = "high"
	LevelXHigh   Level = "xhigh"
	LevelMax     Level = "max"
)

// Levels returns every level, from least to most.
func Levels() []Level {
	return []Level{LevelOff, LevelMinimal, LevelLow, LevelMedium, LevelHigh, LevelXHigh, LevelMax}
}

// ParseLevel checks the name of a level.
func ParseLevel(name string) (Level, error) {
	if !slices.Contains(Levels(), Level(name)) {
		return "", fmt.Errorf("unknown thinking level %q: use off, minimal, low, medium, high, xhigh or max", name)
	}
	return Level(name), nil
}

// Levels returns the levels that the model offers. It offers xhigh and max only where it maps them.
func (m *Model) Levels() []Level {
	if !m.Reasoning {
		return []Level{LevelOff}
	}
	return slices.DeleteFunc(Levels(), func(level Level) bool {
		word, mapped := m.ThinkingLevelMap[level]
		return word == nil && (mapped || level == LevelXHigh || level == LevelMax)
	})
}

// Clamp returns the first level at or above the wanted one that the model offers, or else its highest.
func (m *Model) Clamp(wanted Level) Level {
	all, nearest := Levels(), LevelOff
	for _, nearest = range m.Levels() {
		if slices.Index(all, nearest) >= slices.Index(all, wanted) {
			break
		}
	}
	return nearest
}
