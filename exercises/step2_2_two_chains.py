"""Fix: one chain passes the wrong input to the next.

After step 2; about 5 minutes.

`headline` asks the model to summarise a report, and then to turn that into a headline. It runs
without an error, but the headlines are odd: one was "Additional Kwargs Strike Again".

Goal: the second prompt contains the summary's text, and nothing else from the first reply.

    python learn.py check two_chains
    python learn.py hint two_chains
"""

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

SUM_UP = ChatPromptTemplate.from_messages([("human", "Sum up in one sentence: {report}")])
HEADLINE = ChatPromptTemplate.from_messages([("human", "Write a headline for: {summary}")])


def headline(model: BaseChatModel, report: str) -> str:
    first_chain = SUM_UP | model
    second_chain = HEADLINE | model | StrOutputParser()
    summary = first_chain.invoke({"report": report})
    return second_chain.invoke({"summary": summary})
