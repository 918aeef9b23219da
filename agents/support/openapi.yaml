openapi: 3.1.0
info:
  title: Broadband support agent
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: |
    Sign in, start a conversation, and send it messages. The bearer token alone says who the customer is.

    The fixture customers are `sarah`, `daniel` and `priya`. Each one's password is the name followed by
    `-demo`, such as `sarah-demo`.

    A change to the account takes two turns. The first reply has `confirmation`, and the change is made only if
    the next message is its `phrase`. That message needs a token from `/api/step-up`.

    A request body is `application/json` of at most 16 KiB. Every string in a reply is plain text.
servers:
  - url: /
security:
  - bearer: []
paths:
  /api/sign-in:
    post:
      operationId: signIn
      summary: Trade a password for a token that can chat and read the account.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Credentials"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Problem"}
        "413": {$ref: "#/components/responses/Problem"}
        "421": {$ref: "#/components/responses/Problem"}
        "429": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
  /api/step-up:
    post:
      operationId: stepUp
      summary: Give the password again, for a token that can also change the account.
      description: |
        Use the new token in place of the old. It expires when the old one would have, and can confirm changes for
        its first five minutes. A step-up is not a turn, so a change that waits for its phrase goes on waiting.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/StepUp"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Problem"}
        "413": {$ref: "#/components/responses/Problem"}
        "421": {$ref: "#/components/responses/Problem"}
        "429": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
  /api/conversations:
    post:
      operationId: startConversation
      summary: Start a conversation, which only this customer can use.
      responses:
        "201":
          description: The new conversation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Conversation"}
        "401": {$ref: "#/components/responses/Problem"}
        "421": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
  /api/conversations/{id}/messages:
    post:
      operationId: sendMessage
      summary: Take one turn.
      description: |
        A model or tool that fails still gives a 200, whose `text` says so. A conversation takes one message at a
        time, and a customer confirms one change at a time.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Message"}
      responses:
        "200":
          description: The agent's reply.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reply"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Problem"}
        "404": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}
        "413": {$ref: "#/components/responses/Problem"}
        "421": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, bearerFormat: JWT}
  responses:
    Session:
      description: A token, and whose it is.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Session"}
    Problem:
      description: The request was refused, and changed nothing.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Credentials:
      type: object
      additionalProperties: false
      required: [username, password]
      properties:
        username: {type: string, minLength: 1, examples: [sarah]}
        password: {type: string, minLength: 1, examples: [sarah-demo]}
    StepUp:
      type: object
      additionalProperties: false
      required: [password]
      properties:
        password: {type: string, minLength: 1}
    Session:
      type: object
      additionalProperties: false
      required: [token, name]
      properties:
        token: {type: string, description: "Send it as `Authorization: Bearer TOKEN`. A sign-in lasts an hour."}
        name: {type: string, description: The customer's name., examples: [Sarah Okafor]}
    Conversation:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: {type: string}
    Message:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {type: string, minLength: 1, maxLength: 2000}
    Reply:
      type: object
      additionalProperties: false
      required: [text, sources, step_up_required]
      properties:
        text: {type: string, description: What to show. It may have line breaks.}
        sources:
          type: array
          description: The quotes in `text`, each found word for word in its help page.
          items: {$ref: "#/components/schemas/Source"}
        confirmation: {$ref: "#/components/schemas/Confirmation"}
        step_up_required:
          type: boolean
          description: This token cannot confirm the change in `confirmation`. Step up before sending the phrase.
    Source:
      type: object
      additionalProperties: false
      required: [id, title, quote]
      properties:
        id: {type: string, description: "The page, which `text` cites as `[id]`.", examples: [moving-home]}
        title: {type: string}
        quote: {type: string}
    Confirmation:
      type: object
      description: A change that waits for the customer, which `text` also spells out. Any message but the phrase drops it.
      additionalProperties: false
      required: [phrase, plan, monthly_price, start_date]
      properties:
        phrase: {type: string, description: What the customer must type., examples: [CONFIRM CHANGE]}
        plan: {type: string, description: The name of the new plan., examples: [Fibre 500]}
        monthly_price: {type: string, examples: [£42.00]}
        start_date: {type: string, format: date}
    Problem:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code:
          type: string
          description: |
            | Code | Status | What to do |
            | --- | --- | --- |
            | `bad_request` | 400 | Mend the body. |
            | `bad_credentials` | 401 | Ask for the password again. A token is still good. |
            | `bad_token` | 401 | Sign in again. |
            | `no_conversation` | 404 | Start another: it has expired, or is not this customer's. |
            | `busy` | 409 | Wait for the reply to the last message. |
            | `conversation_full` | 409 | Start another. |
            | `too_large` | 413 | Send less. |
            | `wrong_host` | 421 | Use `localhost` or a loopback address. |
            | `too_many_attempts` | 429 | Wait for the seconds in `Retry-After`. |
            | `internal` | 500 | Try again later. |
          enum: [bad_request, bad_credentials, bad_token, no_conversation, busy, conversation_full, too_large, wrong_host, too_many_attempts, internal]
        message: {type: string, description: A sentence for the customer.}
