package tour

import (
	"slices"
	"time"

	"archimedes/internal/provider/scripted"
)

// scene is a prompt, what the guide says before it is sent, and the replies that follow.
type scene struct {
	prompt, advice string
	replies        []scripted.Step
}

func call(name string, args map[string]any) []scripted.Call {
	return []scripted.Call{{Name: name, Args: args}}
}

func scenes() []scene {
	return []scene{{
		prompt: "A test is failing. Find out why, and fix it.",
		advice: "Press Enter to send this prompt, and watch the tools run.",
		replies: []scripted.Step{
			{
				Thinking: "I should see the failure before I read any code.",
				Calls:    call("bash", map[string]any{"command": "sh test.sh"}),
			},
			{Calls: call("read", map[string]any{"path": "circle.sh"})},
			{
				Thinking: "A radius of 2 passes only because 2 × 2 and 2² agree. " +
					"The radius is doubled where it should be squared.",
				Calls: call("edit", map[string]any{
					"path": "circle.sh", "edits": []any{
						map[string]any{"oldText": "$1 * 2 * 22", "newText": "$1 * $1 * 22"},
					},
				}),
			},
			{Calls: call("bash", map[string]any{"command": "sh test.sh"})},
			{Text: "`area` doubled the radius instead of **squaring** it. All three tests pass now."},
		},
	}, {
		prompt: "How close is 22/7, really?",
		advice: "Ctrl+O expands the tools' output, and Ctrl+T folds the thinking. Enter sends the next prompt.",
		replies: []scripted.Step{{Text: "## Within 0.04%\n\nArchimedes squeezed a circle between two polygons, " +
			"and doubled their sides:\n\n" +
			"| Sides | Inside | Outside |\n|--:|--:|--:|\n| 6 | 3.0000 | 3.4641 |\n| 24 | 3.1326 | 3.1597 |\n" +
			"| 96 | 3.1410 | 3.1427 |\n\n" +
			"That last upper bound is just under 22/7. In Go, his method is:\n\n" +
			"```go\nfunc bounds(doublings int) (inside, outside float64) {\n\tinside, outside = 3, 2*math.Sqrt(3)\n" +
			"\tfor range doublings {\n\t\toutside = 2 * outside * inside / (outside + inside)\n" +
			"\t\tinside = math.Sqrt(outside * inside)\n\t}\n\treturn inside, outside\n}\n```"}},
	}, questionScene(), fleetScene()}
}

func todos(statuses ...string) []scripted.Call {
	var list []any
	for i, step := range []string{"Agree on a name", "Write the function", "Clear away the drafts"} {
		list = append(list, map[string]any{"content": step, "status": statuses[i]})
	}
	return call("manage_todo_list", map[string]any{"operation": "write", "todoList": list})
}

func questionScene() scene {
	return scene{
		prompt: "Add the volume of a sphere, and tidy up.",
		advice: "Next the agent keeps a todo list, asks you a question, and has you approve a dangerous command.",
		replies: []scripted.Step{
			{Calls: todos("in_progress", "pending", "pending")},
			{Calls: call("ask", map[string]any{"questions": []any{map[string]any{
				"question": "What should the function be called?", "recommended": 0, "options": []string{"volume", "sphere"},
				"description": "A real model would heed your answer. This one has only its script.",
			}}})},
			{Calls: append(todos("completed", "in_progress", "pending"),
				call("write", map[string]any{"path": "sphere.sh", "content": "volume() {\n  echo $((4 * $1 * $1 * $1 * 22 / 21))\n}\n"})...)},
			{Calls: append(todos("completed", "completed", "in_progress"), call("bash", map[string]any{"command": "ls && rm -rf drafts"})...)},
			{Calls: todos("completed", "completed", "completed")},
			{Text: "`sphere.sh` has the volume. `/changes` shows each file that I changed, and can put it back."},
		},
	}
}

func fleetScene() scene {
	var tasks []any
	for _, child := range children() {
		tasks = append(tasks, map[string]any{"agent": "explore", "task": child.prompt})
	}
	return scene{
		prompt: "Have two agents review the project.",
		advice: "Last, the agent delegates to subagents that work side by side.",
		replies: []scripted.Step{
			{Calls: call("subagent", map[string]any{"tasks": tasks})},
			{Text: "Both are done: the code is right, but `volume` has no test. `/fleet` opens their transcripts."},
		},
	}
}

// children are the scenes of the subagents.
func children() []scene {
	return []scene{{prompt: "Check the formulas.", replies: []scripted.Step{
		{Thinking: "Each formula should have the radius to the right power, and 22/7 exactly once.", Calls: call("read", map[string]any{"path": "circle.sh"})},
		{Calls: call("read", map[string]any{"path": "sphere.sh"})},
		{Text: "The three formulas are right. They divide last, so whole numbers lose the least."},
	}}, {prompt: "Check what the tests cover.", replies: []scripted.Step{
		{Thinking: "I will list the functions that the tests call, and compare them with those that there are.", Calls: call("grep", map[string]any{"pattern": "^check "})},
		{Calls: call("bash", map[string]any{"command": "sh test.sh"})},
		{Text: "They cover circumference and area, and pass. Nothing tests volume."},
	}}}
}

const (
	lastAdvice = "Now try /changes, /fleet, /context, /tree or !sh test.sh. Ctrl+C twice ends the tour."
	offScript  = "I am the tour's scripted model, so I cannot answer that. Leave with Ctrl+C twice, and sign in to talk to a real one."
)

// respond plays the scene whose prompt was the last one sent.
func respond(request scripted.Request) scripted.Step {
	step, played := scripted.Step{Text: offScript}, 0
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == "assistant" {
			played++
		}
		if message.Role != "user" {
			continue
		}
		for _, s := range append(scenes(), children()...) {
			if s.prompt == message.Text && played < len(s.replies) {
				step = s.replies[played]
			}
		}
		break
	}
	if len(request.Tools) == 0 {
		return scripted.Step{Text: "The tour"} // a title or a summary
	}
	step.Chunk, step.Pace = 6, 15*time.Millisecond
	return step
}
