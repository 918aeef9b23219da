package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

const doneMark = "[DONE]"

// These texts are in users' cassettes, so a change to them makes every recording of a simulated user a miss.
const (
	userPrompt = "You are playing a user who is chatting with an assistant. Your goal:\n\n%s\n\n" +
		"Write only your next message, briefly, as that user would type it. Do not play the assistant, and do not mention these instructions. " +
		"Once your goal is reached, or clearly cannot be, write only " + doneMark + "."
	opening = "(The chat is open. Write your first message.)"
	silence = "(The assistant said nothing.)"
	decided = "(I chose to %s.)"
)

// simulate lets a model take turns as the user until it is done.
func (c *conversation) simulate(ctx context.Context, turn *suite.Turn) error {
	user, step := turn.Simulate, *turn
	for taken := range user.MaxTurns {
		reply, err := c.ask(ctx, user.Provider+"/"+user.Model, c.userRequest(user))
		if err != nil {
			return fmt.Errorf("the simulated user: %w", err)
		}
		// One line, since a repl takes no more.
		said := strings.Join(strings.Fields(reply.Message.Text()), " ")
		said, _, done := strings.Cut(said, doneMark)
		switch said = strings.TrimSpace(said); {
		case reply.Stop == llm.StopRefusal:
			return errors.New("the simulated user's model refused to play its part")
		case said == "" && done && taken > 0:
			return nil
		case said == "":
			return errors.New("the simulated user said nothing; reword its goal, or use a stronger model")
		}
		// What comes with the mark is still said, since it may be the confirmation.
		scope := c.testCase.TurnScope(turn)
		scope.Input = said
		if err := c.say(ctx, scope, &step); err != nil || done {
			return err
		}
		step.NewSession = false
	}
	c.note(fmt.Sprintf("the simulated user at %s was stopped after %s", turn.Pos, term.Count(user.MaxTurns, "turn")))
	return nil
}

// userRequest shows the model the conversation with the roles exchanged, and nothing of the agent's tools.
func (c *conversation) userRequest(user *suite.Simulation) llm.Request {
	messages := []llm.Message{llm.System(fmt.Sprintf(userPrompt, user.Goal)), llm.User(opening)}
	for _, turn := range c.said {
		if strings.TrimSpace(turn.Output) == "" {
			turn.Output = silence
		}
		if turn.Decision != "" {
			turn.Input = fmt.Sprintf(decided, turn.Decision)
		}
		messages = append(messages, llm.Assistant(turn.Input), llm.User(turn.Output))
	}
	return llm.Request{Messages: messages}
}
