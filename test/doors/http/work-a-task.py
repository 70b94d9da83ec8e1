"""Works one task through a client that was generated from /openapi.json. Its argument is the server's URL."""

import sys

from memory_sync_client import Client, models
from memory_sync_client.api.mail import mail_inbox
from memory_sync_client.api.task import task_assign, task_claim, task_show, task_update

client = Client(base_url=sys.argv[1])


def call(operation, agent, body):
    return operation.sync(client=client, memory_sync_agent=agent, body=body)


assignment = models.TaskAssignBody(assigned_to="builder", title="Count the crates", description="All of them")
print(call(task_assign, "coordinator", assignment).task.state)

claim = call(task_claim, "builder", models.TaskClaimBody(lease=60))
print(claim.task.title, claim.attempt, claim.task.lease_expires_at.tzname())

done = models.TaskUpdateBody(task_id=claim.task.task_id, attempt=claim.attempt, status=models.TaskUpdateBodyStatus.COMPLETED, message="12 crates")
call(task_update, "builder", done)

print(call(task_show, "builder", models.TaskShowBody(task_id=claim.task.task_id)).task.state)
print(call(mail_inbox, "coordinator", models.MailInboxBody()).messages[0].recipient)
print(call(task_claim, "builder", models.TaskClaimBody()).error.code)
