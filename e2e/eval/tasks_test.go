//go:build e2e

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachCheckFailsUntilItsTaskIsDone(t *testing.T) {
	for _, task := range tasks() {
		project := t.TempDir()
		require.NoError(t, task.prepare(t.Context(), project))
		assert.False(t, task.isDone(t.Context(), project, task.prompt), task.name)
		answer, err := script(t.Context(), project, task.solution).Output()
		require.NoError(t, err, task.name)
		assert.True(t, task.isDone(t.Context(), project, string(answer)), task.name)
	}
}
