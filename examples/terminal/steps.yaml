# A script that stands in for the model. Type these lines, in order:
#   Note milk, eggs and bread.   approve all
#   Note tea.                    revise make it green tea   approve
#   Delete the first note.       deny
- call:
    - {tool: add_note, args: {text: milk}}
    - {tool: add_note, args: {text: eggs}}
    - {tool: add_note, args: {text: bread}}
- say: I added milk, eggs and bread.
- call: {tool: add_note, args: {text: tea}}
- call: {tool: add_note, args: {text: green tea}}
- say: I added green tea.
- call: {tool: list_notes}
- call: {tool: delete_note, args: {id: 1}}
- say: I left the note as it is.
