package llm_test

import (
	"fmt"

	"archimedes/llm"
)

func ExampleUserMessage() {
	message := llm.UserMessage(llm.Text("Why does the layout break?"), llm.Image("image/png", "iVBORw0KGgo="))
	fmt.Println(message.Role, len(message.Content.Of(llm.BlockImage)), message.Content.Text())
	// Output: user 1 Why does the layout break?
}
