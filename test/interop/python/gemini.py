"""A Gemini chat, in which the SDK runs the tool loop. Usage: gemini.py [--stream]"""

import sys

from google import genai

import shop

client = genai.Client()
chat = client.chats.create(
    model="gemini-2.5-flash",
    config={"system_instruction": shop.INSTRUCTIONS, "tools": [shop.get_price, shop.place_order]},
)
if "--stream" in sys.argv:
    print("".join(chunk.text or "" for chunk in chat.send_message_stream(sys.stdin.read())))
else:
    print(chat.send_message(sys.stdin.read()).text)
