package loop

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCallsWrittenAsTextAreToldFromAnswers(t *testing.T) {
	tools := []string{"read", "write", "bash"}
	for _, call := range []string{
		`{"name": "write", "arguments": {"path": "a", "content": "b"}}`,
		"```json\n{\n  \"name\": \"bash\",\n  \"parameters\": {\"command\": \"ls\"}\n}\n```",
		`[{"type":"function","function":{"name":"read","arguments":"{}"}}]`,
		"I will look first.\n\n{\"tool\": \"Read\", \"path\": \"a\"}",
		"<tool_call>\n{\"name\": \"unknown\"}\n</tool_call>",
		"Let me check.<tool_call>{\"name\": \"bash\", \"arguments\": {\"command\": \"ls\"}",
		"Writing it now:\n<function=write>\n<parameter=content>\n```go\n```\n</parameter>\n</function>",
		"<minimax:tool_call>\n<invoke name=\"read\">\n</invoke>\n</minimax:tool_call>",
		`[TOOL_CALLS]read[ARGS]{"path":"a"}`,
		"<｜tool▁calls▁begin｜>read<｜tool▁calls▁end｜>",
		`<|channel|>commentary to=functions.read<|message|>{"path":"a"}`,
		"<write>\n<path>a</path>\n</write>",
		`[bash(command="ls")]`,
		`read({"path": "a"})`,
		`{"arguments": {"path": "a"}, "name": "read"};`,
		`{"tool_calls": [{"id": "1", "function": {"name": "read", "arguments": {}}}]}`,
		"It holds: {}\n{\"name\": \"read\", \"arguments\": {}}",
		`I will do it: {"name": "bash", "arguments": {"command": "ls"}}`,
		"```{\"name\": \"read\", \"arguments\": {}}```",
		"```json\n{\"name\": \"read\", \"arguments\": {}}\n```\n```json\n{\"name\": \"bash\", \"arguments\": {}}\n```",
		"<tool_call>\n{\"name\": \"write\", \"arguments\": {}}\n</tool_call>\nThe file is written.",
		`<tool_call>bash(command="ls")`,
		"<tool_call>read\n<arg_key>path</arg_key>\n</tool_call>",
	} {
		assert.True(t, spellsCall(call, tools), call)
	}
	for _, answer := range []string{
		"Done.", "```\n```", `{"name": "archimedes", "arguments": []}`, `{"name": "read", "size": 3}`,
		"A call looks like this:\n```json\n{\"name\": \"read\", \"arguments\": {}}\n```",
		"It looks like this:\n```\n<tool_call>x</tool_call>\n```\nSee [the docs]",
		"The parser skips `<tool_call>` and <b>bold</b>",
		"<tool_call> opens a call (in Qwen's template)",
		"write(2) is the system call (see its page)", "<ul><li>read</li></ul>",
		`read(path="a") returns the text (see its page)`, "<tool_call> is Qwen's tag [1]", "<read> is parsed by List<T>",
		"The tags are:\n\n    <tool_call>\n    </tool_call>", "Here:\n~~~\n<tool_call>{}</tool_call>\n~~~\nSee <b>it</b>",
		"See:\n```\nSent: {\"name\": \"read\", \"arguments\": {}}\n```\nand [1]",
		`{"last": {"name": "read", "arguments": {}}}`, `{"steps": [{"action": "read", "input": "a.txt"}]}`, `{"found": [{"name": "write", "args": ["fd"]}]}`,
	} {
		assert.False(t, spellsCall(answer, tools), answer)
	}
}
