package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"archimedes/plugin/plugintest"
)

func TestTheProgramPrintsCallsAndTheAnswer(t *testing.T) {
	program := filepath.Join(t.TempDir(), "embed.exe")
	if output, err := exec.Command("go", "build", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	home := plugintest.NewHome(nil)
	defer home.Close()
	if err := os.WriteFile(filepath.Join(home.Project, "README"), []byte("A calculator."), 0o600); err != nil {
		t.Fatal(err)
	}
	home.ReplyWithCall("read", map[string]string{"path": "README"})
	home.Reply("It adds numbers.")

	cmd := exec.Command(program, "What is this?")
	cmd.Dir, cmd.Env = home.Project, home.Env
	output, err := cmd.CombinedOutput()
	if want := "read {\"path\":\"README\"}\nIt adds numbers.\n(tool calls: 1)\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v", output, err)
	}
}
