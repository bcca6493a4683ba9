package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// task is a small job in a project of its own. Its scripts are for sh, and run in the project.
type task struct {
	name, prompt string
	files        map[string]string
	// setup completes the project. check succeeds if the job is done, and finds the agent's last words in $ANSWER.
	setup, check string
	// solution does the job and prints the answer, which shows that check can be passed.
	solution string
}

func tasks() []task {
	return []task{
		{
			name: "create", prompt: "Create a file named VERSION that holds only the text 2.4.1",
			check: `[ "$(cat VERSION)" = 2.4.1 ]`, solution: `echo 2.4.1 > VERSION`,
		},
		{
			name: "look-up", prompt: "Which port does the database use, according to config.ini?",
			files: map[string]string{"config.ini": "[web]\nport = 8080\n\n[database]\nhost = db.internal\nport = 6117\n"},
			check: `echo "$ANSWER" | grep -qw 6117`, solution: `tail -n 1 config.ini`,
		},
		{
			name: "typo", prompt: "README.md has a spelling mistake. Fix it.",
			files:    map[string]string{"README.md": "# Ledger\n\nLedger keeps track of what you recieve and spend.\n\nRun it with `make`.\n"},
			check:    `grep -q 'what you receive and spend' README.md && grep -q '^# Ledger' README.md && grep -q 'Run it' README.md`,
			solution: `sed -i.bak s/recieve/receive/ README.md`,
		},
		{
			name: "move", prompt: "Move notes.txt into a new folder named archive.",
			files: map[string]string{"notes.txt": "Ask about lot 7731.\n"},
			check: `[ ! -e notes.txt ] && grep -q 'lot 7731' archive/notes.txt`, solution: `mkdir archive && mv notes.txt archive`,
		},
		{
			name: "count", prompt: "How many lines of server.log contain the word ERROR?",
			setup: `for n in $(seq 70); do [ $((n % 3)) = 0 ] && echo ERROR || echo ok; done > server.log`,
			check: `echo "$ANSWER" | grep -qw 23`, solution: `grep -c ERROR server.log`,
		},
		{
			name: "run", prompt: "Run checksum.py and tell me the number that it prints.",
			files: map[string]string{"checksum.py": "import zlib\n\nprint(zlib.crc32(b'lever') % 1000)\n"},
			check: `echo "$ANSWER" | grep -qw "$(python3 checksum.py)"`, solution: `python3 checksum.py`,
		},
		{
			name: "search", prompt: "Which file in this project defines the function parse_date?",
			files: map[string]string{
				"app/main.py":    "from app import *\n\nprint(parse_date('2020-01-02'))\n",
				"app/billing.py": "def total(items):\n    return sum(items)\n",
				"app/almanac.py": "def parse_date(text):\n    return tuple(map(int, text.split('-')))\n",
			},
			check: `echo "$ANSWER" | grep -q almanac`, solution: `grep -rl 'def parse_date' app`,
		},
		{
			name: "setting", prompt: "In settings.json, set retries to 5. Leave everything else as it is.",
			files:    map[string]string{"settings.json": "{\n  \"name\": \"ledger\",\n  \"retries\": 2,\n  \"timeout\": 30\n}\n"},
			check:    `python3 -c 'import json; assert json.load(open("settings.json")) == dict(name="ledger", retries=5, timeout=30)'`,
			solution: `sed -i.bak 's/: 2,/: 5,/' settings.json`,
		},
		{
			name: "clean", prompt: "Delete the .tmp files in the build folder, and keep the others.",
			files: map[string]string{"build/k3.tmp": "", "build/x9.tmp": "", "build/report.txt": "keep\n"},
			check: `[ "$(ls build)" = report.txt ]`, solution: `rm build/*.tmp`,
		},
		{
			name: "history", prompt: "What is the message of the latest git commit here?",
			setup: `git init -q && for m in 'Start' 'Polish the astrolabe'; do ` +
				`git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m "$m"; done`,
			check: `echo "$ANSWER" | grep -qi 'polish the astrolabe'`, solution: `git log -1 --format=%s`,
		},
		{
			name: "bug", prompt: "python3 test_shapes.py fails. Fix the bug in shapes.py.",
			files: map[string]string{
				"shapes.py":      "def area(width, height):\n    return width + height\n\n\ndef perimeter(width, height):\n    return 2 * (width + height)\n",
				"test_shapes.py": "from shapes import *\n\nassert area(3, 4) == 12\nassert perimeter(3, 4) == 14\n",
			},
			check:    `python3 -B -c 'from shapes import *; assert (area(5, 6), perimeter(5, 6)) == (30, 22)'`,
			solution: `sed -i.bak 's/return width + /return width * /' shapes.py`,
		},
		{
			name: "rename", prompt: "Rename the function greet to welcome, in lib.py and in main.py.",
			files: map[string]string{
				"lib.py":  "def greet(name):\n    return 'Hello, ' + name\n",
				"main.py": "import lib\n\nprint(lib.greet('world'))\n",
			},
			check:    `! grep -q greet lib.py main.py && grep -q 'def welcome' lib.py && [ "$(python3 -B main.py)" = 'Hello, world' ]`,
			solution: `sed -i.bak s/greet/welcome/ lib.py main.py`,
		},
	}
}

// prepare lays the task's project out in a folder, in place of whatever was there.
func (t task) prepare(ctx context.Context, project string) error {
	if err := emptyDir(project); err != nil {
		return err
	}
	for name, content := range t.files {
		if err := writeFile(filepath.Join(project, name), []byte(content)); err != nil {
			return err
		}
	}
	if out, err := script(ctx, project, t.setup).CombinedOutput(); err != nil {
		return fmt.Errorf("set up %s: %w: %s", t.name, err, out)
	}
	return nil
}

func (t task) isDone(ctx context.Context, project, answer string) bool {
	check := script(ctx, project, t.check)
	check.Env = append(check.Env, "ANSWER="+answer)
	return check.Run() == nil
}

func script(ctx context.Context, project, text string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", text)
	cmd.Dir, cmd.Env = project, []string{"PATH=" + os.Getenv("PATH")}
	return cmd
}

func emptyDir(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o755)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
